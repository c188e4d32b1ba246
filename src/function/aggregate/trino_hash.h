#pragma once

#include "vector/vector.h"

namespace rubato {

// Each row's XXH64 hash as Trino defines it for the type, as a flat vector of bigints; 0 for NULL.
MutableVectorPtr trinoHashes(const VectorPtr& flat);

}  // namespace rubato
