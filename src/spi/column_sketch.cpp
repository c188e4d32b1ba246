#include "spi/column_sketch.h"

#include <bit>
#include <cmath>

#include "vector/row_order.h"

namespace rubato {
namespace {

// The rows of the least and the greatest value, NULL and NaN aside; none if there is no other value.
template <typename T>
std::vector<uint32_t> extremeRows(const Vector& flat) {
  const T* values = flat.values<T>();
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < flat.size(); ++row) {
    if (flat.isNull(row)) continue;
    if constexpr (std::is_same_v<T, double>) {
      if (std::isnan(values[row])) continue;
    }
    if (rows.empty()) rows = {row, row};
    if (values[row] < values[rows[0]]) rows[0] = row;
    if (values[rows[1]] < values[row]) rows[1] = row;
  }
  return rows;
}

}  // namespace

void ColumnSketch::add(const Vector& flat) {
  rows_ += flat.size();
  if (flat.nulls()) nulls_ += std::count(flat.nulls(), flat.nulls() + flat.size(), 1);
  if (!flat.type().comparesAsStored()) return;

  for (const uint32_t row :
       visitScalar(flat.physical(), [&]<typename T>() { return extremeRows<T>(flat); })) {
    cover(flat.valueAt(row));
  }
  PodVector<uint64_t> hashes(flat.size());
  hashRows(flat, hashes.data(), false);
  for (uint32_t row = 0; row < flat.size(); ++row) {
    if (flat.isNull(row)) continue;
    uint8_t& rank = ranks_[hashes[row] >> (64 - kIndexBits)];
    rank = std::max<uint8_t>(rank, std::countr_zero(hashes[row]) + 1);
  }
}

void ColumnSketch::merge(const ColumnSketch& other) {
  rows_ += other.rows_;
  nulls_ += other.nulls_;
  if (other.min_) cover(*other.min_);
  if (other.max_) cover(*other.max_);
  for (size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
}

ColumnEstimate ColumnSketch::estimate() const {
  ColumnEstimate estimate{min_, max_};
  if (min_)
    estimate.distinctValues = std::min(std::round(distinctValues()), static_cast<double>(rows_ - nulls_));
  if (rows_ > 0) estimate.nullFraction = static_cast<double>(nulls_) / static_cast<double>(rows_);
  return estimate;
}

void ColumnSketch::cover(const Value& value) {
  if (!min_ || value.compare(*min_) < 0) min_ = value;
  if (!max_ || value.compare(*max_) > 0) max_ = value;
}

double ColumnSketch::distinctValues() const {
  constexpr double kBuckets = 1 << kIndexBits;
  double harmonic = 0;
  for (const uint8_t rank : ranks_) harmonic += std::ldexp(1.0, -rank);
  const double raw = 0.7213 * kBuckets * kBuckets / harmonic;
  // While many buckets are empty, their number is the better guide.
  const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
  return raw < 2.5 * kBuckets && empty > 0 ? kBuckets * std::log(kBuckets / empty) : raw;
}

}  // namespace rubato
