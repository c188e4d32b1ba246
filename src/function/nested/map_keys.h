#pragma once

#include "function/row_errors.h"
#include "vector/vector.h"

namespace rubato {

// Fails the maps that have a NULL key, or one key twice. See trimChildren.
void checkMapKeys(const Vector& maps, RowErrors& errors);

}  // namespace rubato
