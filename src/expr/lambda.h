#pragma once

#include "expr/expr.h"

namespace rubato {

// A lambda as it is written: its body uses its parameters and any other columns.
struct OpenLambda {
  std::vector<Column> parameters;
  ExprPtr body;
};

// `captures` are all the columns that the body uses beside its parameters.
Lambda closed(const OpenLambda& open, std::span<const Column> captures);

// A call of a function that has makeLambdaKernel. `arguments` are those before the lambdas.
ExprPtr makeLambdaCall(ScalarFunction function, std::vector<ExprPtr> arguments,
                       std::span<const OpenLambda> lambdas);

// `body`, in which `column` stands for `value`, computed once.
ExprPtr makeLet(const Column& column, ExprPtr value, ExprPtr body);

}  // namespace rubato
