#pragma once

#include "function/scalar_function.h"

// Whole-batch arithmetic, to put before a function's row kernel. The integer forms serve integers and
// decimals alike: they compute in 64 bits, note in the same pass how large the operands were, and leave
// the batch to the row kernel unless that shows every result to be in range. A long decimal result is
// narrow.
namespace rubato {

// a * leftFactor + b * rightFactor
void preferVectorSum(ScalarFunction& function, Int128 leftFactor, Int128 rightFactor);
// a * b
void preferVectorProduct(ScalarFunction& function);
// a * factor
void preferVectorScaling(ScalarFunction& function, Int128 factor);

// + - * or /, as function.op says, on real or double. Needs no row kernel.
void vectorFloatingArithmetic(ScalarFunction& function);

}  // namespace rubato
