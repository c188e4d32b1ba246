#pragma once

#include "vector/vector.h"

// Hashing and ordering as grouping and sorting see values: NULL equals NULL and comes last, NaN equals
// NaN and follows the numbers, and -0.0 equals 0.0. Any encoding but lazy, and any type.
namespace rubato {

int compareRows(const Vector& a, uint32_t aRow, const Vector& b, uint32_t bRow);

// Writes each row's hash or, with `combine`, mixes it into the hash already there.
void hashRows(const Vector& vector, uint64_t* hashes, bool combine);

// What hashRows gives a kInt64 value. All 64 bits are usable.
inline uint64_t hashInt64(uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15ULL;
  value = (value ^ (value >> 29)) * 0xD6E8FEB86659FD93ULL;
  return value ^ (value >> 32);
}

}  // namespace rubato
