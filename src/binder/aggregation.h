#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "binder/grouping_sets.h"
#include "binder/prerequisites.h"
#include "binder/projection.h"
#include "binder/queries.h"
#include "binder/select_list.h"

namespace rubato::binder {

// The grouping of one SELECT. It binds the keys first, collects the calls while SELECT, HAVING and
// ORDER BY are bound, and is planned last.
class Aggregation {
 public:
  // `source` names the columns of `input`.
  Aggregation(const ast::Select& select, std::span<const OutputItem> items, PlanPtr input,
              const Scope& source, const Surroundings& surroundings);

  // The source's fields after grouping.
  const Scope& scope() const { return groupedScope_; }

  // `scope` is where the expression stands: scope(), or that of ORDER BY around it.
  std::optional<Column> findKey(const ast::Expression& node, const Scope& scope) const;
  Column addCall(const ast::Expression& call, const Scope& scope);
  ExprPtr grouping(const ast::Expression& node, const Scope& scope);

  // Throws EXPRESSION_NOT_AGGREGATE if a column that is no key has been used.
  PlanPtr plan();

 private:
  struct ComputedKey {
    const ast::Expression* syntax;
    size_t index;
  };

  size_t keyOf(const ast::Expression& node, bool inSets, std::span<const OutputItem> items);
  size_t columnKey(const Column& column);
  size_t computedKey(const ast::Expression& node, const std::string& name);
  size_t addKey(const ExprPtr& value, const std::string& name);
  std::optional<size_t> findNamedKey(const ast::Expression& name, const Scope& scope) const;
  std::optional<size_t> findComputedKey(const ast::Expression& node, const Scope& scope) const;
  AggregateCall bindCall(const ast::Expression& call);
  bool hasManySets() const { return grouping_.sets.size() > 1; }

  const Surroundings& surroundings_;
  PlanPtr input_;
  const Scope& source_;
  bool hasGroupBy_;
  // Of the keys and the calls' arguments.
  Prerequisites prerequisites_;
  Projection keyValues_;
  MultipleGrouping grouping_;
  std::unordered_map<ColumnId, size_t> columnKeys_;
  // By the hash of their syntax.
  std::unordered_multimap<size_t, ComputedKey> computedKeys_;
  std::unordered_multimap<size_t, size_t> callsByHash_;
  GroupedColumns groupedColumns_;
  Scope groupedScope_;
};

[[noreturn]] void refuseGroupingWithoutGroupBy();

}  // namespace rubato::binder
