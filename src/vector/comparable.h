#pragma once

#include "vector/vector.h"

namespace rubato {

// Stand-ins that are equal and ordered as stored wherever the values are in row_order.h, so that joins,
// grouping and sorting need no kernels for other types: instants for zoned values, and byte strings for
// nested ones. The vector itself if its type compares as stored.
VectorPtr comparable(const VectorPtr& vector);
// As comparable, but CHAR values, which are equal as stored, are also in order.
VectorPtr sortable(const VectorPtr& vector);
Type comparableType(const Type& type);

// Whether the value is or holds a NULL or NaN, so that `=` finds it equal to nothing.
bool equalsNothing(const Vector& vector, uint32_t row);

// An integer that sorts as the double does.
int64_t orderedBits(double value);

}  // namespace rubato
