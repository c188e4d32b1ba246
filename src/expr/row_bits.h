#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "vector/vector_ops.h"

// Tests on many rows at once, with vector instructions. A test writes a bit a row, 64 rows to a word; the
// last word's spare bits mean nothing. Every array is followed by a Buffer's padding.
namespace rubato {

inline constexpr uint32_t kRowsPerWord = 64;

inline size_t wordsFor(size_t rows) { return (rows + kRowsPerWord - 1) / kRowsPerWord; }

// Whether the value is in any of the ranges. None of them is empty.
void testRanges(const int64_t* values, uint32_t count, std::span<const IntegerRange> ranges, uint64_t* bits);
// Whether the string is one of the keys.
void testStrings(const StringView* values, uint32_t count, std::span<const StringView> keys, uint64_t* bits);
// Whether the table's bit with that number is set. Every code is below `entries`, the table's size in bits.
void testCodes(const uint32_t* codes, uint32_t count, const uint64_t* table, uint32_t entries,
               uint64_t* bits);
// The same for the bit numbered `value - first`. The table's last bit stands for all values outside it.
void testOffsets(const int64_t* values, uint32_t count, int64_t first, const uint64_t* table,
                 uint32_t entries, uint64_t* bits);
// Whether the byte is not zero.
void testBytes(const uint8_t* bytes, uint32_t count, uint64_t* bits);

// The comparisons that the others are made of. Each is false for NaN.
enum class RowRelation : uint8_t { kEqual, kLess, kLessOrEqual };

// A value for each row, or one for all.
template <typename T>
struct Operand {
  const T* values;
  bool constant;

  const T& operator[](size_t row) const { return values[constant ? 0 : row]; }
};

// For a flat or constant vector.
template <typename T>
Operand<T> operandOf(const Vector& vector) {
  return {vector.leaf().values<T>(), vector.isConstant()};
}

void testRelation(RowRelation relation, Operand<int64_t> a, Operand<int64_t> b, uint32_t count,
                  uint64_t* bits);
void testRelation(RowRelation relation, Operand<double> a, Operand<double> b, uint32_t count, uint64_t* bits);

// For tests that have no vector form.
template <typename Test>
void testEach(uint32_t count, uint64_t* bits, const Test& test) {
  for (uint32_t first = 0; first < count; first += kRowsPerWord) {
    uint64_t word = 0;
    const uint32_t rows = std::min(kRowsPerWord, count - first);
    for (uint32_t i = 0; i < rows; ++i) word |= uint64_t{test(first + i)} << i;
    *bits++ = word;
  }
}

void invertBits(uint64_t* bits, uint32_t count);
// Gives the bits of a flat vector's NULL rows this value.
void assignNullBits(const Vector& flat, bool value, uint64_t* bits);

// Writes the numbers of the rows whose bit is set, and returns how many.
uint32_t bitsToRows(const uint64_t* bits, uint32_t count, uint32_t* rows);
void bitsToBytes(const uint64_t* bits, uint32_t count, uint8_t* bytes);
// Overwrites the rows of `out` whose bit is set.
void blend(const uint64_t* bits, uint32_t count, Operand<uint64_t> from, uint64_t* out);

}  // namespace rubato
