#pragma once

#include <array>
#include <span>

#include "vector/vector.h"

namespace rubato {

// How often each key occurs in some rows, as signed counters (a count sketch). Two sketches give the size
// of the join of their rows, skew and correlation included. The error is about 2% of the geometric mean of
// the two self-joins.
class KeySketch {
 public:
  // Rows with a NULL key are left out. Of very many rows only the first are read.
  explicit KeySketch(std::span<const VectorPtr> keys);

  // The share of all pairs of rows whose keys are equal. It errs on the high side.
  double matchingShare(const KeySketch& other) const;
  // How many of the rows that were read have the key of a typical one.
  double copiesOfKey() const { return selfPairs_ / std::max(rows_, 1.0); }

 private:
  static constexpr size_t kCounters = 2048;

  double pairsWith(const KeySketch& other) const;

  std::array<int32_t, kCounters> counters_{};
  double rows_;
  double selfPairs_ = 0;
};

}  // namespace rubato
