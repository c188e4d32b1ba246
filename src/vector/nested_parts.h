#pragma once

#include "vector/vector.h"

namespace rubato {

// The rows of the leaf's children that make up one array, map or row. Any encoding but lazy.
inline ElementRange partsOf(const Vector& vector, uint32_t row) {
  return vector.physical() == Physical::kRow ? ElementRange{vector.leafRow(row), 1}
                                             : vector.at<ElementRange>(row);
}

}  // namespace rubato
