// A subquery becomes a join that adds one column to the rows of the enclosing query.
#include "binder/expressions.h"
#include "binder/typing.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

ExprPtr scalarValue(Relation subquery, SourcePosition position, const Site& site) {
  if (subquery.fields.size() != 1) {
    fail(ErrorCode::kNotSupported, "A subquery that gives a row of {} columns as one value is not supported",
         subquery.fields.size());
  }
  site.prerequisites.addSubquery({.kind = JoinKind::kSingle}, std::move(subquery.plan), position);
  return makeColumn(subquery.fields.front().column);
}

ExprPtr mark(PlanPtr subquery, ExprPtr test, SourcePosition position, const Site& site) {
  const Column column = site.binding().newColumn(test ? "any" : "exists", Type::boolean());
  site.prerequisites.addSubquery({.kind = JoinKind::kMark, .mark = column, .markTest = std::move(test)},
                                 std::move(subquery), position);
  return makeColumn(column);
}

// IN is = ANY, and a test holds for ALL rows if its opposite does not hold for ANY.
ExprPtr quantified(const Expression& node, const Site& site) {
  std::vector<ExprPtr> values = bindFields(*node.arguments[0], site);
  // The test is computed for each row of the subquery.
  for (ExprPtr& value : values) {
    if (!value->deterministic) value = repeatable(std::move(value), 2, node.position, site);
  }
  Relation subquery = planQuery(*node.query, site.surroundings.within(&site.scope));
  std::vector<ExprPtr> candidates;
  candidates.reserve(subquery.fields.size());
  for (const Field& field : subquery.fields) candidates.push_back(makeColumn(field.column));
  ExprPtr test = compareFields(node.is(Kind::kInSubquery) ? Comparison::kEqual : comparisonOf(node.text),
                               values, candidates);
  if (!node.is(Kind::kAll)) return mark(std::move(subquery.plan), std::move(test), node.position, site);
  return makeNot(mark(std::move(subquery.plan), makeNot(std::move(test)), node.position, site));
}

}  // namespace

ExprPtr bindSubquery(const Expression& node, const Site& site) {
  if (site.clause == Clause::kConstant) {
    fail(ErrorCode::kExpressionNotConstant, "Constant expression cannot contain a subquery");
  }
  if (!node.arguments.empty()) return quantified(node, site);
  Relation subquery = planQuery(*node.query, site.surroundings.within(&site.scope));
  if (node.is(Kind::kExists)) return mark(std::move(subquery.plan), nullptr, node.position, site);
  return scalarValue(std::move(subquery), node.position, site);
}

}  // namespace rubato::binder
