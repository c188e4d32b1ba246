#pragma once

#include "binder/expressions.h"
#include "function/aggregate_function.h"

namespace rubato::binder {

struct AggregateArguments {
  AggregateFunctionPtr function;
  // Not yet coerced to the function's parameters, and without the lambdas, which are part of the function.
  std::vector<ExprPtr> values;
};

// Binds a call's arguments and finds its aggregate function. Defined in lambdas.cpp.
AggregateArguments bindAggregateArguments(const ast::Expression& call, const Site& site);

}  // namespace rubato::binder
