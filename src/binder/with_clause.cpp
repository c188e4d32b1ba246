#include "binder/with_clause.h"

#include <utility>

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
    unused_.push_back(plan(i));
  }
}

std::optional<Relation> WithClause::use(const ast::Identifier& name, const Surroundings& surroundings) {
  for (const Surroundings* level = &surroundings; level->with; level = &level->with->outside_) {
    const auto found = level->with->indexes_.find(name.name);
    if (found != level->with->indexes_.end() && found->second < level->visibleQueries) {
      return level->with->take(found->second, name.position);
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
  Relation relation = planQuery(*named.query, seeing(query_.recursive ? index + 1 : index));
  renameFields(relation.fields, named.columns);
  return relation;
}

Relation WithClause::take(size_t index, SourcePosition position) {
  if (index == unused_.size()) {
    failAt(position, ErrorCode::kNotSupported, "A recursive WITH query is not supported");
  }
  Relation relation = std::exchange(unused_[index], {});
  if (!relation.plan) outside_.binding.repeat([&] { relation = plan(index); });
  return relation;
}

}  // namespace rubato::binder
