#pragma once

#include <vector>

#include "binder/binding.h"
#include "binder/scope.h"

// The binding of queries and relations.
namespace rubato::binder {

class WithClause;

// What a query can see outside itself.
struct Surroundings {
  Binding& binding;
  // The columns of enclosing queries; may be null.
  const Scope* outer = nullptr;
  // The innermost WITH, or null, and how many of its queries are in sight.
  WithClause* with = nullptr;
  size_t visibleQueries = 0;

  Surroundings within(const Scope* scope) const { return {binding, scope, with, visibleQueries}; }
};

// The plan's outputs are exactly the fields, none twice.
Relation planQuery(const ast::Query& query, const Surroundings& surroundings);

// With the query's ORDER BY and limits, which can see into a SELECT.
Relation planSelect(const ast::Select& select, const ast::Query& query, const Surroundings& surroundings);
Relation planValues(const ast::Values& values, SourcePosition position, const Surroundings& surroundings);
Relation planSetOperation(const ast::SetOperation& operation, SourcePosition position,
                          const Surroundings& surroundings);

// `lateral` is what LATERAL sees: the relations to the left, and then the outer scope.
Relation planRelation(const ast::Relation& relation, const Scope* lateral, const Surroundings& surroundings);
// `aliases` is how many names the query gives its columns.
Relation planUnnest(const ast::Unnest& unnest, size_t aliases, const Scope* lateral,
                    const Surroundings& surroundings);
Relation planJoin(const ast::Join& join, SourcePosition position, const Scope* lateral,
                  const Surroundings& surroundings);

// What a SELECT without FROM reads.
PlanPtr oneEmptyRow(Binding& binding);
PlanPtr distinctRows(Binding& binding, PlanPtr input);

}  // namespace rubato::binder
