#pragma once

#include <span>
#include <vector>

#include "vector/vector.h"

namespace rubato {

struct KeyDirection {
  bool descending = false;
  bool nullsFirst = false;
  // NaN is the greatest number in a sort, but the worst for min and max alike.
  bool nanLast = false;
};

// The order of a flat vector's rows, mostly decided by one 64-bit word for each.
class KeyOrder {
 public:
  KeyOrder(VectorPtr key, KeyDirection direction);

  uint64_t word(uint32_t row) const { return words_[row]; }
  // Whether rows with equal words are equal.
  bool exact() const { return exact_; }
  // For rows with equal words. `other` may be the key itself.
  int breakTie(uint32_t row, const Vector& other, uint32_t otherRow) const;

  // Brings the first `limit` rows, in order, to the front, and returns how many there are. Ties keep their
  // order. What is behind them is overwritten.
  static size_t sort(std::span<const KeyOrder> keys, std::span<uint32_t> rows, size_t limit = SIZE_MAX);

 private:
  size_t dropHopeless(std::span<uint32_t> rows, size_t limit) const;
  void sortByWord(std::span<uint32_t> rows) const;
  static void sortByComparing(std::span<const KeyOrder> keys, std::span<uint32_t> rows);

  VectorPtr key_;
  KeyDirection direction_;
  PodVector<uint64_t> words_;
  bool exact_ = false;
};

}  // namespace rubato
