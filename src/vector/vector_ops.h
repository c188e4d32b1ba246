#pragma once

#include <span>

#include "vector/vector.h"

namespace rubato {

// The given rows, in any order and with repeats. Constants and dictionaries keep their encoding.
VectorPtr take(const VectorPtr& vector, Rows rows);
// `count` rows from `begin` on; the vector itself if that is all of it.
VectorPtr slice(const VectorPtr& vector, uint32_t begin, uint32_t count);
// As take, but a flat vector is not copied: it becomes the base of a dictionary with these indices.
VectorPtr wrap(const VectorPtr& vector, const BufferPtr& rows, uint32_t count);
// The same rows as a flat vector.
VectorPtr flatten(const VectorPtr& vector);
// The same rows in the type's own physical form; see Vector on narrow decimals.
VectorPtr widen(const VectorPtr& vector);
// The same memory under another type of the same physical form.
VectorPtr retype(const VectorPtr& vector, const Type& type);

// Writes the numbers of the rows whose byte is (or is not) zero, and returns how many. `rows` needs
// room for `count` numbers and a buffer's padding.
uint32_t selectNonZero(const uint8_t* bytes, uint32_t count, uint32_t* rows);
uint32_t selectZero(const uint8_t* bytes, uint32_t count, uint32_t* rows);

// out[i] = values[rows[i]], for values of 1, 4, 8 or 16 bytes.
void gather(const void* values, size_t width, Rows rows, void* out);

struct IntegerRange {
  int64_t min;
  int64_t max;
};
// The least and greatest of `count` values; min is above max if there are none.
IntegerRange rangeOf(const int64_t* values, size_t count);

}  // namespace rubato
