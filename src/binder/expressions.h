#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "binder/prerequisites.h"
#include "binder/queries.h"

// The binding of scalar expressions.
namespace rubato::binder {

class Aggregation;
class Windowing;

enum class Clause : uint8_t {
  kSelect,
  kOrderBy,
  kHaving,
  kWhere,
  kJoin,
  kGroupBy,
  kValues,
  kAggregate,
  kConstant
};

// Where an expression stands.
struct Site {
  const Surroundings& surroundings;
  Clause clause;
  const Scope& scope;
  // Receives what the expression needs computed first.
  Prerequisites& prerequisites;
  // Set where the rows have been grouped.
  Aggregation* aggregation = nullptr;
  // Set where window functions may be called.
  Windowing* windowing = nullptr;

  Binding& binding() const { return surroundings.binding; }
};

// ---- expressions.cpp ----

ExprPtr bindExpression(const ast::Expression& node, const Site& site);
std::vector<ExprPtr> bindAll(std::span<const ast::ExpressionPtr> nodes, const Site& site);
// Of type boolean. Else TYPE_MISMATCH: "`what` must evaluate to a boolean".
ExprPtr bindCondition(const ast::Expression& node, std::string_view what, const Site& site);
// The fields of (a, b), or else the expression alone.
std::vector<ExprPtr> bindFields(const ast::Expression& node, const Site& site);
// For an operand that its operator's translation mentions several times: it has one value a row.
ExprPtr bindRepeated(const ast::Expression& node, size_t mentions, const Site& site);
// The same for one that has been bound.
ExprPtr repeatable(ExprPtr value, size_t mentions, SourcePosition position, const Site& site);
Value constantValue(const ast::Expression& node, Binding& binding);
std::vector<Type> typesOf(std::span<const ExprPtr> values);

// ---- predicates.cpp ----

ExprPtr bindComparison(const ast::Expression& node, const Site& site);
ExprPtr bindBetween(const ast::Expression& node, const Site& site);
ExprPtr bindInList(const ast::Expression& node, const Site& site);
// Of single values, or of the fields of two rows.
ExprPtr compareFields(Comparison comparison, std::span<const ExprPtr> left, std::span<const ExprPtr> right);

// ---- conditionals.cpp ----

// CASE in both forms, and IF.
ExprPtr bindCase(const ast::Expression& node, const Site& site);
ExprPtr bindNullIf(const ast::Expression& node, const Site& site);
ExprPtr bindCoalesce(const ast::Expression& node, const Site& site);
ExprPtr bindTryCast(const ast::Expression& node, const Site& site);

// ---- calls.cpp ----

// Also GROUPING.
ExprPtr bindCall(const ast::Expression& node, const Site& site);
// Arithmetic and LIKE.
ExprPtr bindOperator(const ast::Expression& node, const Site& site);
ExprPtr bindExtract(const ast::Expression& node, const Site& site);
ExprPtr callFunction(std::string_view name, std::vector<ExprPtr> arguments);

// ---- lambdas.cpp ----

// A call with lambdas among its arguments.
ExprPtr bindLambdaCall(const ast::Expression& call, const Site& site);

// ---- subqueries.cpp ----

ExprPtr bindSubquery(const ast::Expression& node, const Site& site);

}  // namespace rubato::binder
