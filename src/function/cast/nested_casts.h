#pragma once

#include "function/registry.h"

namespace rubato {

// Between two arrays, two maps or two rows; else null. The implementation throws TYPE_MISMATCH if their parts
// cannot be cast.
Implementation findNestedCast(const Type& from, const Type& to);

}  // namespace rubato
