#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/queries.h"

namespace rubato::binder {

// In relations.cpp.
Relation scanOf(TablePtr table, Binding& binding);

// The named queries of one WITH. Each use of one gets a plan, and column ids, of its own; those of a
// recursive one scan the same table.
class WithClause {
 public:
  // Binds every query once, to find the errors in unused ones too. The first use takes that plan.
  WithClause(const ast::Query& query, const Surroundings& surroundings);

  // For the body of the query.
  Surroundings inside() { return seeing(query_.with.size()); }

  // Nothing if no query in sight has the name.
  static std::optional<Relation> use(const ast::Identifier& name, const Surroundings& surroundings);
  static std::vector<std::string> namesInSight(const Surroundings& surroundings);

 private:
  Surroundings seeing(size_t queries) { return {outside_.binding, outside_.outer, this, queries}; }
  Relation plan(size_t index);
  Relation take(size_t index);

  const ast::Query& query_;
  Surroundings outside_;
  std::unordered_map<std::string, size_t> indexes_;
  // One for each query bound so far, with a null plan once it has been taken.
  std::vector<Relation> unused_;
  // One for each query; null unless it is recursive.
  std::vector<TablePtr> recursions_;
  TablePtr previousLevel_;
};

}  // namespace rubato::binder
