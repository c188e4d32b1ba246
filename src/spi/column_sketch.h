#pragma once

#include <array>

#include "catalog/table.h"
#include "vector/vector.h"

namespace rubato {

// What estimates need to know of a column's values, in constant space: bounds, NULLs and a HyperLogLog.
class ColumnSketch {
 public:
  void add(const Vector& flat);
  void merge(const ColumnSketch& other);
  ColumnEstimate estimate() const;

 private:
  static constexpr int kIndexBits = 10;

  void cover(const Value& value);
  double distinctValues() const;

  uint64_t rows_ = 0;
  uint64_t nulls_ = 0;
  std::optional<Value> min_;
  std::optional<Value> max_;
  std::array<uint8_t, 1 << kIndexBits> ranks_{};
};

}  // namespace rubato
