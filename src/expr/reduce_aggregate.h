#pragma once

#include "expr/lambda.h"
#include "function/aggregate_function.h"
#include "function/signature.h"

namespace rubato {

// reduce_agg(value, initial state, input, combine), whose arguments are the first two. Throws NOT_SUPPORTED
// if a lambda uses any column but its parameters.
AggregateFunctionPtr makeReduceAggregate(BoundSignature types, const OpenLambda& input,
                                         const OpenLambda& combine);

}  // namespace rubato
