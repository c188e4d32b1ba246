#include "binder/with_clause.h"

#include <utility>

#include "binder/recursion.h"

namespace rubato::binder {

WithClause::WithClause(const ast::Query& query, const Surroundings& surroundings)
    : query_(query), outside_(surroundings) {
  for (size_t i = 0; i < query.with.size(); ++i) {
    const ast::Identifier& name = query.with[i].name;
    if (!indexes_.emplace(name.name, i).second) {
      failAt(name.position, ErrorCode::kDuplicateNamedQuery, "WITH query name '{}' specified more than once",
             name.name);
    }
    if (query.recursive && query.with[i].columns.empty()) {
      failAt(name.position, ErrorCode::kMissingColumnAliases,
             "missing column aliases in recursive WITH query");
    }
    const bool recursive = query.recursive && isRecursive(query.with[i]);
    recursions_.push_back(recursive ? bindRecursion(query.with[i], seeing(i + 1), previousLevel_) : nullptr);
    unused_.push_back(plan(i));
  }
}

std::optional<Relation> WithClause::use(const ast::Identifier& name, const Surroundings& surroundings) {
  for (const Surroundings* level = &surroundings; level->with; level = &level->with->outside_) {
    const auto found = level->with->indexes_.find(name.name);
    if (found != level->with->indexes_.end() && found->second < level->visibleQueries) {
      return level->with->take(found->second);
    }
  }
  return std::nullopt;
}

std::vector<std::string> WithClause::namesInSight(const Surroundings& surroundings) {
  std::vector<std::string> names;
  for (const Surroundings* level = &surroundings; level->with; level = &level->with->outside_) {
    for (size_t i = 0; i < level->visibleQueries; ++i) names.push_back(level->with->query_.with[i].name.name);
  }
  return names;
}

Relation WithClause::plan(size_t index) {
  const ast::NamedQuery& named = query_.with[index];
  if (recursions_[index]) {
    Relation rows = scanOf(recursions_[index], outside_.binding);
    // As in Trino, duplicates go only at the end, so UNION does not stop a cycle.
    if (!std::get<ast::SetOperation>(named.query->body).all) {
      rows.plan = distinctRows(outside_.binding, rows.plan);
    }
    return rows;
  }
  Relation relation = planQuery(*named.query, seeing(index));
  renameFields(relation.fields, named.columns);
  return relation;
}

Relation WithClause::take(size_t index) {
  if (index == unused_.size()) return scanOf(previousLevel_, outside_.binding);
  Relation relation = std::exchange(unused_[index], {});
  if (!relation.plan) outside_.binding.repeat([&] { relation = plan(index); });
  return relation;
}

}  // namespace rubato::binder
