#pragma once

#include <array>
#include <bit>
#include <vector>

#include "base/query_context.h"
#include "spi/table_scan.h"

namespace rubato {

inline constexpr uint32_t kMaxSampleRows = 2048;
// In bytes, for one column.
inline constexpr size_t kMaxSampledText = size_t{1} << 20;

// Some of a sample's rows.
class RowMask {
 public:
  static RowMask firstRows(uint32_t count);

  void add(uint32_t row) { words_[row / 64] |= uint64_t{1} << (row % 64); }
  RowMask operator&(const RowMask& other) const;
  uint32_t count() const;
  uint64_t hash() const;

  template <typename Visit>
  void forEach(Visit visit) const {
    for (uint32_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) visit(i * 64 + std::countr_zero(word));
    }
  }

 private:
  std::array<uint64_t, kMaxSampleRows / 64> words_{};
};

// One column's values in the sampled rows. Those are the same rows for every column of a table.
struct SampledColumn {
  // Flat. Null if the values are too large to keep.
  VectorPtr values;
  // The rows that it was drawn from.
  double population = 0;
  // Of a large table only a few windows of neighbouring rows are sampled. Then this has each row's window,
  // in ascending order; otherwise it is empty.
  std::vector<uint8_t> windows;
  // The share of the table that one window spans.
  double windowShare = 1;

  uint32_t rows() const { return values->size(); }
  // The share of the rows that it leaves out: 0 if the sample is the whole.
  double unseen() const { return 1 - rows() / std::max<double>({population, 1.0 * rows(), 1}); }
  size_t bytes() const;
};

// Both take the same rows for the same seed.
SampledColumn sampleTable(const ConnectorTable& table, size_t column, uint64_t seed, QueryContext& query);
SampledColumn sampleVector(const Vector& vector, uint64_t seed);

// The bytes of the strings in a vector; 0 for another type.
size_t textBytes(const Vector& vector);

}  // namespace rubato
