// Calls that take lambdas. A lambda's parameters get their types from the overload being tried.
#include <algorithm>

#include "binder/expressions.h"
#include "binder/syntax_search.h"
#include "expr/lambda.h"
#include "function/lambda/resolve_lambdas.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

bool isLambda(const ast::ExpressionPtr& node) { return node->is(Kind::kLambda); }

void requireScalarBody(const Expression& body) {
  const Expression* grouped = findNode(body, [](const Expression& node) {
    return isAggregateCall(node) || node.is(Kind::kGrouping) || (node.clauses && node.clauses->window);
  });
  if (grouped) {
    failAt(body.position, ErrorCode::kExpressionNotScalar,
           "Lambda expression cannot contain aggregations, window functions or grouping operations");
  }
  if (const Expression* subquery =
          findNode(body, [](const Expression& node) { return node.query != nullptr; })) {
    failAt(subquery->position, ErrorCode::kNotSupported, "Lambda expression cannot contain subqueries");
  }
}

OpenLambda bindLambda(const Expression& node, std::span<const Type> parameterTypes, const Site& site) {
  const Expression& body = *node.arguments[0];
  requireScalarBody(body);
  if (node.names.size() != parameterTypes.size()) {
    failAt(node.position, ErrorCode::kInvalidParameterUsage,
           "Expected a lambda that takes {} argument(s) but got {}", parameterTypes.size(),
           node.names.size());
  }
  OpenLambda lambda;
  std::vector<Field> fields;
  for (const ast::Identifier& name : node.names) {
    lambda.parameters.push_back(site.binding().newColumn(name.name, parameterTypes[fields.size()]));
    fields.push_back({name.name, name.spelling, lambda.parameters.back()});
  }
  const Scope scope(fields, &site.scope);
  Prerequisites operands;
  // The parameters are names that even a constant may use.
  const Clause clause = site.clause == Clause::kConstant ? Clause::kValues : site.clause;
  lambda.body = operands.attachWithin(
      bindExpression(body, {site.surroundings, clause, scope, operands, site.aggregation}));
  return lambda;
}

ast::ExpressionPtr shared(Expression node) { return std::make_shared<const Expression>(std::move(node)); }

// reduce_agg(x, start, step, combine) is reduce(array_agg(x) FILTER (WHERE x IS NOT NULL), start, step, s ->
// s). A group is folded in one piece, so there are never two states to combine.
Expression asReduceOfArray(const Expression& call) {
  const SourcePosition at = call.position;
  const auto named = [&](const std::string& name) {
    return std::vector<ast::Identifier>{{name, name, false, at}};
  };
  auto clauses = std::make_shared<ast::CallClauses>(*call.clauses);
  clauses->filter =
      shared({.kind = Kind::kIsNull, .negated = true, .position = at, .arguments = {call.arguments[0]}});
  if (call.clauses->filter) {
    clauses->filter =
        shared({.kind = Kind::kAnd, .position = at, .arguments = {call.clauses->filter, clauses->filter}});
  }
  const auto values = shared({.kind = Kind::kCall,
                              .position = at,
                              .names = named("array_agg"),
                              .arguments = {call.arguments[0]},
                              .clauses = clauses});
  const auto state = shared({.kind = Kind::kName, .position = at, .names = named("state")});
  const auto output =
      shared({.kind = Kind::kLambda, .position = at, .names = state->names, .arguments = {state}});
  return {.kind = Kind::kCall,
          .position = at,
          .names = named("reduce"),
          .arguments = {values, call.arguments[1], call.arguments[2], output},
          .clauses = std::make_shared<ast::CallClauses>()};
}

}  // namespace

ExprPtr bindLambdaCall(const Expression& call, const Site& site) {
  const auto firstLambda = std::ranges::find_if(call.arguments, isLambda);
  const std::span<const ast::ExpressionPtr> nodes(firstLambda, call.arguments.end());
  const std::string name = dottedName(call.names);
  if (!std::ranges::all_of(nodes, isLambda)) {
    fail(ErrorCode::kFunctionNotFound,
         "Unexpected parameters for function {}: a lambda cannot precede a value", name);
  }
  if (name == "reduce_agg" && call.arguments.size() == 4 && nodes.size() == 2) {
    ExprPtr folded = bindLambdaCall(asReduceOfArray(call), site);
    const Type states[] = {folded->type, folded->type};
    if (bindLambda(*nodes[1], states, site).body->type != folded->type) {
      fail(ErrorCode::kFunctionNotFound, "The last lambda of reduce_agg must give the type of the state, {}",
           folded->type);
    }
    return folded;
  }
  const ast::CallClauses& clauses = *call.clauses;
  if (clauses.window) fail(ErrorCode::kFunctionNotWindow, "Not a window function: {}", name);
  if (clauses.distinct || clauses.filter || !clauses.orderBy.empty()) {
    fail(ErrorCode::kFunctionNotAggregate,
         "DISTINCT, FILTER and ORDER BY are only valid for aggregation functions");
  }
  std::vector<ExprPtr> values = bindAll({call.arguments.begin(), firstLambda}, site);
  std::vector<OpenLambda> lambdas(nodes.size());
  const auto resultOf = [&](size_t index, std::span<const Type> parameterTypes) {
    OpenLambda& lambda = lambdas[index];
    const auto bind = [&] { lambda = bindLambda(*nodes[index], parameterTypes, site); };
    if (!lambda.body) {
      bind();
    } else if (!std::ranges::equal(lambda.parameters, parameterTypes, {}, &Column::type)) {
      site.binding().repeat(bind);
    }
    return lambda.body->type;
  };
  const ScalarFunctionPtr function = resolveWithLambdas(name, typesOf(values), {nodes.size(), resultOf});
  return makeLambdaCall(*function, std::move(values), lambdas);
}

}  // namespace rubato::binder
