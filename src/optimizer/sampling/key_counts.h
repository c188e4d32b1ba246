#pragma once

#include <optional>

#include "optimizer/sampling/sampled_column.h"
#include "optimizer/statistics.h"

namespace rubato {

// How many of a sample's hits to believe, where `expected` were foreseen without it. The expectation stands
// unless chance cannot explain the difference. Hits come `unit` at a time; 0 means that they are exact.
double weighHits(double hits, double expected, double unit);

// The pairs of rows, one from each of two samples, that have equal keys.
struct KeyMatches {
  double pairs = 0;
  // As in weighHits.
  double unit = 0;
  // Where both samples are of one table: the rows that match themselves, which `pairs` leaves out.
  double sameRows = 0;
};

// How often each value of a column, or each combination of several, occurs in a sample. NULL is no value.
class KeyCounts {
 public:
  // The columns are of one sample.
  explicit KeyCounts(std::span<const SampledColumn* const> columns);

  // These are about the whole table.
  double distinct() const { return distinct_; }
  // Whether the sample has enough repeats to say that much. If not, there are at least leastDistinct().
  bool conclusive() const { return conclusive_; }
  double leastDistinct() const { return leastDistinct_; }
  // Whether neighbouring rows are so alike that a few windows hold more repeats than a fair sample would.
  bool clustered() const { return clustered_; }
  // Whether even most rows of a window are alike, so that a filter keeps or drops it whole.
  bool sorted() const { return sorted_; }
  double nullFraction() const { return nullFraction_; }
  // Of the sampled values of a single column of numbers.
  const std::optional<NumberRange>& range() const { return range_; }

  // The distinct values in the rows of the table that the given sampled ones stand for.
  double distinctAmong(const RowMask& rows) const;
  KeyMatches match(const RowMask& rows, const KeyCounts& other, const RowMask& otherRows,
                   bool sameTable) const;

  size_t bytes() const;

 private:
  using Frequencies = std::array<uint16_t, kMaxSampleRows + 1>;

  // Groups are numbered from 1. This stands for NULL, and for a value that is not there.
  static constexpr uint16_t kNoGroup = 0;

  size_t slotOf(uint64_t hash) const;
  void group(std::span<const SampledColumn* const> columns);
  void countRepeats(const SampledColumn& column);
  void findRange(const SampledColumn& column);
  void count(const RowMask& rows, Frequencies& frequencies) const;

  std::vector<uint16_t> groupOfRow_;
  std::vector<uint64_t> hashOfGroup_;
  std::vector<uint16_t> slots_;
  double unseen_;
  double distinct_ = 1;
  double leastDistinct_ = 1;
  // How many times more values there are than the windows suggest, which meet near repeats too often.
  double windowBias_ = 1;
  double nullFraction_ = 0;
  bool conclusive_ = false;
  bool clustered_ = false;
  bool sorted_ = false;
  std::optional<NumberRange> range_;
};

// A row of a flat vector of numbers that is not NULL, as NumberRange has it.
std::optional<double> numberAt(const Vector& flat, uint32_t row);

}  // namespace rubato
