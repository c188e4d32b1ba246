#include "optimizer/adaptive/key_sketch.h"

#include "vector/batch.h"
#include "vector/row_order.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

constexpr uint32_t kMaxRows = 1 << 17;

}  // namespace

KeySketch::KeySketch(std::span<const VectorPtr> keys) : rows_(std::min(keys[0]->size(), kMaxRows)) {
  const auto rows = static_cast<uint32_t>(rows_);
  PodVector<uint64_t> hashes(std::min(rows, kBatchRows));
  PodVector<uint8_t> present(hashes.size());
  for (uint32_t begin = 0; begin < rows; begin += kBatchRows) {
    const uint32_t count = std::min(kBatchRows, rows - begin);
    std::fill_n(present.data(), count, 1);
    for (size_t i = 0; i < keys.size(); ++i) {
      const VectorPtr some = slice(keys[i], begin, count);
      hashRows(*some, hashes.data(), i > 0);
      for (uint32_t row = 0; some->mayHaveNulls() && row < count; ++row) present[row] &= !some->isNull(row);
    }
    for (uint32_t row = 0; row < count; ++row) {
      counters_[hashes[row] % kCounters] += (hashes[row] >> 63 ? 1 : -1) * present[row];
    }
  }
  selfPairs_ = pairsWith(*this);
}

double KeySketch::pairsWith(const KeySketch& other) const {
  int64_t pairs = 0;
  for (size_t i = 0; i < kCounters; ++i) pairs += int64_t{counters_[i]} * other.counters_[i];
  return static_cast<double>(pairs);
}

double KeySketch::matchingShare(const KeySketch& other) const {
  const double counted = pairsWith(other);
  // Few heavy keys make the count unsure, as do the first rows of a table that is sorted by the key.
  const double doubt = std::sqrt(selfPairs_ * other.selfPairs_ / kCounters);
  const double ifAllMatch = std::min(rows_ * other.copiesOfKey(), other.rows_ * copiesOfKey());
  const double pairs = counted > 3 * doubt ? counted : std::min(std::max(counted, 0.0) + doubt, ifAllMatch);
  return pairs / std::max(rows_ * other.rows_, 1.0);
}

}  // namespace rubato
