#pragma once

#include "expr/expr.h"
#include "function/row_errors.h"

// SQL's comparisons. NaN is neither equal to, less than nor greater than anything, but is not distinct
// from itself. The operands are flat or constant.
namespace rubato {

// A bit a row, ignoring NULL flags. The operands have one physical type, which is not nested.
void compareValues(Comparison comparison, const Vector& left, const Vector& right, uint64_t* bits);

// For any type, and either operand may be narrow.
VectorPtr compareVectors(Comparison comparison, VectorPtr left, VectorPtr right, RowErrors& errors);

}  // namespace rubato
