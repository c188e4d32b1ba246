#pragma once

#include "vector/vector.h"

namespace rubato {

// One key column of a hash table.
struct StoredKey {
  const void* values;
  const uint8_t* nulls;
};

// Sets differs[i] where row rows[i] of `keys` is not the stored row storedRows[i], as grouping sees it.
void markDifferent(const Vector& keys, Rows rows, StoredKey stored, const uint32_t* storedRows,
                   uint8_t* differs);

}  // namespace rubato
