// Comparisons, BETWEEN and IN with a list.
#include <algorithm>

#include "binder/expressions.h"
#include "binder/nested_values.h"
#include "binder/typing.h"
#include "type/coercion.h"
#include "type/type_family.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

// Rows that are written out are compared field by field, with no value of a row type.
bool allRows(const ast::Expressions& operands) {
  return std::ranges::all_of(operands, [](const auto& operand) { return operand->is(Kind::kRow); });
}

ExprPtr bindRowInList(const Expression& node, const Site& site) {
  const std::span list = std::span(node.arguments).subspan(1);
  std::vector<ExprPtr> fields;
  for (const auto& field : node.arguments[0]->arguments) {
    fields.push_back(bindRepeated(*field, list.size(), site));
  }
  std::vector<ExprPtr> tests;
  for (const auto& row : list)
    tests.push_back(compareFields(Comparison::kEqual, fields, bindFields(*row, site)));
  return makeOr(std::move(tests));
}

}  // namespace

ExprPtr compareFields(Comparison comparison, std::span<const ExprPtr> left, std::span<const ExprPtr> right) {
  if (left.size() != right.size()) {
    fail(ErrorCode::kTypeMismatch, "Cannot compare rows of {} and {} fields", left.size(), right.size());
  }
  const bool different = comparison == Comparison::kNotEqual || comparison == Comparison::kDistinct;
  if (left.size() > 1 && isOrdering(comparison)) {
    return compare(comparison, makeRow({left.begin(), left.end()}), makeRow({right.begin(), right.end()}));
  }
  std::vector<ExprPtr> tests;
  tests.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) tests.push_back(compare(comparison, left[i], right[i]));
  return different ? makeOr(std::move(tests)) : makeAnd(std::move(tests));
}

ExprPtr bindComparison(const Expression& node, const Site& site) {
  const Comparison comparison =
      node.is(Kind::kDistinctFrom) ? Comparison::kDistinct : comparisonOf(node.text);
  if (allRows(node.arguments) && !isOrdering(comparison)) {
    const std::vector<ExprPtr> left = bindFields(*node.arguments[0], site);
    return compareFields(comparison, left, bindFields(*node.arguments[1], site));
  }
  ExprPtr left = bindExpression(*node.arguments[0], site);
  return compare(comparison, std::move(left), bindExpression(*node.arguments[1], site));
}

ExprPtr bindBetween(const Expression& node, const Site& site) {
  ExprPtr value = bindRepeated(*node.arguments[0], 2, site);
  ExprPtr low = bindExpression(*node.arguments[1], site);
  ExprPtr high = bindExpression(*node.arguments[2], site);
  std::optional<Type> common = commonSupertype(value->type, low->type);
  if (common) common = commonSupertype(*common, high->type);
  if (!common || !isOrderable(*common)) {
    fail(ErrorCode::kTypeMismatch, "Cannot check if {} is BETWEEN {} and {}", value->type, low->type,
         high->type);
  }
  // Varchars of any lengths compare as they are.
  if (!common->is(TypeKind::kVarchar)) {
    for (ExprPtr* operand : {&value, &low, &high}) *operand = coerce(*operand, *common);
  }
  return makeAnd({compare(Comparison::kGreaterOrEqual, value, std::move(low)),
                  compare(Comparison::kLessOrEqual, value, std::move(high))});
}

ExprPtr bindInList(const Expression& node, const Site& site) {
  if (allRows(node.arguments)) return bindRowInList(node, site);
  std::vector<ExprPtr> operands = bindAll(node.arguments, site);
  Type common;
  for (size_t i = 0; i < operands.size(); ++i) {
    common = unify(common, operands[i]->type, "IN value and list items", node.arguments[i]->position);
  }
  for (ExprPtr& operand : operands) operand = coerce(std::move(operand), common);
  return makeIn(std::move(operands));
}

}  // namespace rubato::binder
