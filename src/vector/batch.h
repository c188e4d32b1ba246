#pragma once

#include <vector>

#include "vector/vector.h"

namespace rubato {

// Some rows of a relation: vectors of one size. A batch may have rows and no columns.
//
// Columns from a scan may be lazy. They can be loaded only until the scan moves on, so whoever keeps
// a batch calls load() first, and a column has to be loaded before it is put in two places.
class Batch {
 public:
  Batch() = default;
  Batch(std::vector<VectorPtr> columns, uint32_t rows) : columns_(std::move(columns)), rows_(rows) {}

  uint32_t rows() const { return rows_; }
  size_t width() const { return columns_.size(); }

  // Never lazy: the first call loads the column.
  const VectorPtr& column(size_t index) const {
    if (columns_[index]->isLazy()) loadColumn(index);
    return columns_[index];
  }
  // Possibly lazy, for passing a column on unread.
  const VectorPtr& unloaded(size_t index) const { return columns_[index]; }
  // All columns, loaded.
  const std::vector<VectorPtr>& load() const;

  // Keeps the given rows, which ascend strictly. Lazy columns stay lazy and will decode only those.
  void keep(Rows rows);
  // The given rows, in any order and with repeats.
  Batch take(Rows rows) const;
  // The given columns. Lazy ones stay lazy, so this batch must not be read afterwards.
  Batch select(std::span<const size_t> columns) const;

  void addColumn(VectorPtr column) { columns_.push_back(std::move(column)); }
  void setColumn(size_t index, VectorPtr column) { columns_[index] = std::move(column); }

 private:
  void loadColumn(size_t index) const;

  mutable std::vector<VectorPtr> columns_;
  uint32_t rows_ = 0;
};

}  // namespace rubato
