#pragma once

#include <optional>

#include "vector/vector.h"

namespace rubato {

// Keeps what was computed on the entries of a dictionary for as long as vectors come with the same one.
// The entries are computed only once enough rows have come to repay that, so a large dictionary of which
// few rows are seen, such as a join's build side, costs no more than those rows.
template <typename Result>
class DictionaryMemo {
 public:
  // The result of compute(base) for a constant or dictionary vector, or null if going by rows is cheaper.
  template <typename Compute>
  const Result* get(const Vector& encoded, const Compute& compute) {
    const bool seenBefore = encoded.base() == base_;
    if (!seenBefore) {
      base_ = encoded.base();
      rowsSeen_ = 0;
      result_.reset();
    }
    if (!result_) {
      rowsSeen_ += encoded.size();
      // A dictionary that comes a second time from a file will keep coming.
      const uint64_t rowsExpected = seenBefore && !base_->isResident() ? 4 * rowsSeen_ : rowsSeen_;
      if (rowsExpected < base_->size() || base_->size() > kMaxEntries) return nullptr;
      result_.emplace(compute(base_));
    }
    return &*result_;
  }

 private:
  // Every worker holds a result of its own.
  static constexpr uint32_t kMaxEntries = 1 << 21;

  VectorPtr base_;
  uint64_t rowsSeen_ = 0;
  std::optional<Result> result_;
};

}  // namespace rubato
