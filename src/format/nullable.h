#pragma once

#include <cstddef>
#include <cstdint>

// Files store only the values that are not NULL. These map between rows and those values. `present` is a
// byte a row, 1 if it has a value and 0 if not; `nulls` is the opposite, as in a Vector. Every array is
// followed by a Buffer's padding.
namespace rubato {

size_t countPresent(const uint8_t* present, size_t count);

// For the ascending `rows`, or the first `count` if that is null: sets nulls[i], and returns how many have
// a value. Unless `rows` is null, also lists in `positions` where each such value stands among all values.
uint32_t locateValues(const uint8_t* present, const uint32_t* rows, uint32_t count, uint32_t* positions,
                      uint8_t* nulls);

// In place, moves the first `valueCount` values, of 1, 8 or 16 bytes, to those of `count` rows that are
// not NULL. The other rows become zeros.
void spreadValues(void* values, size_t width, uint32_t valueCount, const uint8_t* nulls, uint32_t count);
// The same for dictionary codes, with `nullCode` in the NULL rows.
void spreadCodes(uint32_t* codes, uint32_t valueCount, const uint8_t* nulls, uint32_t count,
                 uint32_t nullCode);

}  // namespace rubato
