#pragma once

#include <span>
#include <string_view>

#include "function/aggregate_function.h"
#include "function/scalar_function.h"
#include "function/window_function.h"

// Finds the overload for a call. Names are lower case. Errors are worded as Trino's and have no
// position: the binder adds it.
namespace rubato {

bool isAggregateFunction(std::string_view name);
// Throws FUNCTION_NOT_FOUND.
AggregateFunctionPtr resolveAggregate(std::string_view name, std::span<const Type> arguments);
// Whether it exists only with OVER.
bool isWindowFunction(std::string_view name);
// A window function or an aggregate. Throws FUNCTION_NOT_FOUND.
WindowFunction resolveWindow(std::string_view name, std::span<const Type> arguments);
// Throws FUNCTION_NOT_FOUND. `||` is concat, and EXTRACT(YEAR FROM x) is year(x).
ScalarFunctionPtr resolveScalar(std::string_view name, std::span<const Type> arguments);
// Arithmetic, and LIKE (value, pattern and perhaps escape). Throws TYPE_MISMATCH.
ScalarFunctionPtr resolveOperator(Operator op, std::span<const Type> arguments);
// Throws TYPE_MISMATCH.
ScalarFunctionPtr resolveCast(const Type& from, const Type& to);

}  // namespace rubato
