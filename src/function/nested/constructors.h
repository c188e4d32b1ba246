#pragma once

#include "function/scalar_function.h"

// The functions behind the syntax of nested values, whose types no signature can state.
namespace rubato {

// ARRAY[a, b, ...]
ScalarFunctionPtr arrayConstructor(const Type& element, size_t count);
// ROW(a, b, ...)
ScalarFunctionPtr rowConstructor(const Type& row);
// r.name and r[n]. The field counts from 0.
ScalarFunctionPtr fieldReader(const Type& row, size_t field);
// The field that such a function reads.
size_t fieldReadBy(const ScalarFunction& reader);

}  // namespace rubato
