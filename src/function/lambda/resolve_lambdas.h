#pragma once

#include "function/scalar_function.h"
#include "function/signature.h"

namespace rubato {

// resolveScalar, for a call that ends in lambdas: as they were last bound, they fit the function, whose
// parameters are those before them. Throws FUNCTION_NOT_FOUND.
ScalarFunctionPtr resolveWithLambdas(std::string_view name, std::span<const Type> arguments,
                                     const LambdaArguments& lambdas);
// The same for an aggregate, which is then made from its lambdas.
BoundSignature resolveAggregateWithLambdas(std::string_view name, std::span<const Type> arguments,
                                           const LambdaArguments& lambdas);

}  // namespace rubato
