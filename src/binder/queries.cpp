#include "binder/queries.h"

#include "binder/ordering.h"
#include "binder/with_clause.h"
#include "sql/extended_syntax.h"
#include "sql/limits.h"

namespace rubato::binder {
namespace {

Relation planBody(const ast::Query& query, const Surroundings& surroundings) {
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    return planValues(*values, query.position, surroundings);
  }
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    if (operation->corresponding)
      failAt(query.position, ErrorCode::kNotSupported, "CORRESPONDING is not supported");
    return planSetOperation(*operation, query.position, surroundings);
  }
  return planQuery(*std::get<ast::QueryPtr>(query.body), surroundings);
}

}  // namespace

Relation planQuery(const ast::Query& query, const Surroundings& surroundings) {
  const Binding::Level level(surroundings.binding, kQueryNesting, query.position);
  if (query.prelude) {
    failAt(query.position, ErrorCode::kNotSupported, "WITH {} is not supported",
           query.prelude->functions.empty() ? "SESSION" : "FUNCTION");
  }
  WithClause with(query, surroundings);
  const Surroundings inside = query.with.empty() ? surroundings : with.inside();
  if (const auto* select = std::get_if<ast::Select>(&query.body)) return planSelect(*select, query, inside);
  Relation body = planBody(query, inside);
  const Ordering ordering = bindOrdering(query, body.fields, inside.outer, nullptr, inside);
  return orderAndLimit(std::move(body), ordering, query, inside.binding);
}

PlanPtr oneEmptyRow(Binding& binding) { return binding.plan(Values{.rows = {{}}}); }

PlanPtr distinctRows(Binding& binding, PlanPtr input) {
  Aggregate distinct{input->outputs()};
  return binding.plan(std::move(distinct), {std::move(input)});
}

}  // namespace rubato::binder
