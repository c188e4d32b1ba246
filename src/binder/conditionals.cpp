// The forms that compute only some of their arguments, or hide errors.
#include "binder/expressions.h"
#include "binder/typing.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

// Brings the values to their common type.
void unifyAll(std::vector<ExprPtr>& values, std::span<const ast::ExpressionPtr> nodes,
              std::string_view what) {
  Type common;
  for (size_t i = 0; i < values.size(); ++i)
    common = unify(common, values[i]->type, what, nodes[i]->position);
  for (ExprPtr& value : values) value = coerce(std::move(value), common);
}

// The operand and all WHEN values are compared as one type.
std::vector<ExprPtr> equalityTests(const ast::ExpressionPtr& operand, const ast::Expressions& whens,
                                   const Site& site) {
  const ExprPtr value = bindRepeated(*operand, whens.size(), site);
  std::vector<ExprPtr> tests = bindAll(whens, site);
  Type common = value->type;
  for (size_t i = 0; i < tests.size(); ++i) {
    common = unify(common, tests[i]->type, "CASE operand and WHEN clause operands", whens[i]->position);
  }
  const auto converted = [&](const ExprPtr& side) {
    return common.is(TypeKind::kVarchar) ? side : coerce(side, common);
  };
  const ExprPtr left = converted(value);
  for (ExprPtr& test : tests) test = compare(Comparison::kEqual, left, converted(test));
  return tests;
}

}  // namespace

ExprPtr bindCase(const Expression& node, const Site& site) {
  const bool simple = node.is(Kind::kSimpleCase);
  const std::span branches = std::span(node.arguments).subspan(simple);
  ast::Expressions whens;
  ast::Expressions thens;
  for (size_t i = 0; i < branches.size(); ++i) {
    (i % 2 == 0 && i + 1 < branches.size() ? whens : thens).push_back(branches[i]);
  }

  std::vector<ExprPtr> tests;
  if (simple) {
    tests = equalityTests(node.arguments[0], whens, site);
  } else {
    for (const auto& when : whens) {
      tests.push_back(bindCondition(*when, node.is(Kind::kIf) ? "IF condition" : "CASE WHEN clause", site));
    }
  }
  std::vector<ExprPtr> results = bindAll(thens, site);
  unifyAll(results, thens, node.is(Kind::kIf) ? "Result types for IF" : "All CASE results");

  std::vector<ExprPtr> arguments;
  for (size_t i = 0; i < tests.size(); ++i) arguments.insert(arguments.end(), {tests[i], results[i]});
  arguments.push_back(results.size() > tests.size() ? results.back() : nullOf(results.back()->type));
  return makeCase(std::move(arguments));
}

ExprPtr bindNullIf(const Expression& node, const Site& site) {
  const ExprPtr value = bindRepeated(*node.arguments[0], 2, site);
  const ExprPtr other = bindExpression(*node.arguments[1], site);
  if (!commonSupertype(value->type, other->type)) {
    fail(ErrorCode::kTypeMismatch, "Types are not comparable with NULLIF: {} vs {}", value->type,
         other->type);
  }
  return makeCase({compare(Comparison::kEqual, value, other), nullOf(value->type), value});
}

ExprPtr bindCoalesce(const Expression& node, const Site& site) {
  std::vector<ExprPtr> operands = bindAll(node.arguments, site);
  unifyAll(operands, node.arguments, "All COALESCE operands");
  return makeCoalesce(std::move(operands));
}

// Only the cast's errors are hidden, so an operand that can fail is first computed outside the TRY.
ExprPtr bindTryCast(const Expression& node, const Site& site) {
  const Type type = bindType(*node.type);
  ExprPtr value = bindExpression(*node.arguments[0], site);
  if (!value->canFail) return makeTry(makeCast(std::move(value), type));
  value = repeatable(std::move(value), 2, node.position, site);
  return makeCase({makeIsNull(value), nullOf(type), makeTry(makeCast(value, type))});
}

}  // namespace rubato::binder
