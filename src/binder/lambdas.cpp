// Calls that take lambdas. A lambda's parameters get their types from the overload being tried.
#include <algorithm>

#include "binder/aggregate_arguments.h"
#include "binder/syntax_search.h"
#include "expr/reduce_aggregate.h"
#include "function/foreign_functions.h"
#include "function/functions.h"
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

struct BoundArguments {
  std::vector<ExprPtr> values;
  std::vector<OpenLambda> lambdas;
};

// `resolve` finds the overload, binding the lambdas on the way.
BoundArguments bindWithLambdas(const Expression& call, const Site& site,
                               FunctionRef<void(std::span<const Type>, const LambdaArguments&)> resolve) {
  const auto firstLambda = std::ranges::find_if(call.arguments, isLambda);
  const std::span<const ast::ExpressionPtr> nodes(firstLambda, call.arguments.end());
  const std::string name = dottedName(call.names);
  if (!std::ranges::all_of(nodes, isLambda)) {
    fail(ErrorCode::kFunctionNotFound,
         "Unexpected parameters for function {}: a lambda cannot precede a value", name);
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
  resolve(typesOf(values), {nodes.size(), resultOf});
  return {std::move(values), std::move(lambdas)};
}

}  // namespace

ExprPtr bindLambdaCall(const Expression& call, const Site& site) {
  const ast::CallClauses& clauses = *call.clauses;
  if (clauses.window)
    fail(ErrorCode::kFunctionNotWindow, "Not a window function: {}", dottedName(call.names));
  if (clauses.distinct || clauses.filter || !clauses.orderBy.empty()) {
    fail(ErrorCode::kFunctionNotAggregate,
         "DISTINCT, FILTER and ORDER BY are only valid for aggregation functions");
  }
  ScalarFunctionPtr function;
  BoundArguments bound = bindWithLambdas(call, site, [&](auto types, const LambdaArguments& lambdas) {
    const std::string name = dottedName(call.names);
    ForeignFunctions* foreign = ForeignFunctions::current();
    function = foreign ? foreign->scalar(name, types, Operator::kNone) : nullptr;
    // Nothing is known of what a foreign function passes to its lambdas.
    for (size_t i = 0; function && i < lambdas.count; ++i) {
      lambdas.resultOf(i, std::vector<Type>(call.arguments[types.size() + i]->names.size()));
    }
    if (!function) function = resolveWithLambdas(name, types, lambdas);
  });
  return makeLambdaCall(*function, std::move(bound.values), bound.lambdas);
}

AggregateArguments bindAggregateArguments(const Expression& call, const Site& site) {
  const std::string& name = call.names.front().name;
  if (std::ranges::none_of(call.arguments, isLambda)) {
    std::vector<ExprPtr> values = bindAll(call.arguments, site);
    if (name == "listagg" && !values.empty() && !values[0]->type.is(TypeKind::kVarchar)) {
      fail(ErrorCode::kTypeMismatch, "Expected expression of varchar, but it has {} type", values[0]->type);
    }
    return {resolveAggregate(name, typesOf(values)), std::move(values)};
  }
  // Only reduce_agg has a signature with lambdas.
  BoundSignature signature;
  BoundArguments bound = bindWithLambdas(call, site, [&](auto types, const LambdaArguments& lambdas) {
    signature = resolveAggregateWithLambdas(name, types, lambdas);
  });
  return {makeReduceAggregate(std::move(signature), bound.lambdas[0], bound.lambdas[1]),
          std::move(bound.values)};
}

}  // namespace rubato::binder
