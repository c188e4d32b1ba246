#include "vector/batch.h"

#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Columns often share their indices or lazy rows, so each such buffer is narrowed once.
class IndexNarrower {
 public:
  explicit IndexNarrower(Rows rows) : rows_(rows) {}

  // Null stands for 0, 1, 2 and so on.
  const BufferPtr& narrow(const BufferPtr& indices) {
    for (const auto& [from, to] : done_) {
      if (from == indices) return to;
    }
    BufferPtr out = makeBuffer(rows_.size_bytes());
    if (indices) {
      gather(indices->as<void>(), sizeof(uint32_t), rows_, out->as<void>());
    } else {
      std::ranges::copy(rows_, out->as<uint32_t>());
    }
    if (done_.size() == kRemembered) done_.pop_back();
    return done_.emplace_back(indices, std::move(out)).second;
  }

 private:
  static constexpr size_t kRemembered = 16;

  Rows rows_;
  std::vector<std::pair<BufferPtr, BufferPtr>> done_;
};

void narrowColumns(std::vector<VectorPtr>& columns, Rows rows) {
  IndexNarrower narrower(rows);
  for (VectorPtr& column : columns) {
    if (column->isLazy()) {
      column = Vector::lazy(column->type(), column->loader(), rows.size(), narrower.narrow(column->buffer()));
    } else if (column->isDictionary()) {
      column = Vector::dictionary(column->base(), narrower.narrow(column->buffer()), rows.size());
    } else {
      column = take(column, rows);
    }
  }
}

}  // namespace

void Batch::loadColumn(size_t index) const {
  const Vector& lazy = *columns_[index];
  if (rows_ == 0) {
    columns_[index] = VectorBuilder(lazy.type()).finish();
    return;
  }
  columns_[index] = lazy.loader()->load(lazy.buffer() ? lazy.indices() : nullptr, rows_);
}

const std::vector<VectorPtr>& Batch::load() const {
  for (size_t i = 0; i < columns_.size(); ++i) column(i);
  return columns_;
}

void Batch::keep(Rows rows) {
  if (rows.size() == rows_) return;
  narrowColumns(columns_, rows);
  rows_ = rows.size();
}

Batch Batch::take(Rows rows) const {
  std::vector<VectorPtr> columns = load();
  narrowColumns(columns, rows);
  return {std::move(columns), static_cast<uint32_t>(rows.size())};
}

Batch Batch::select(std::span<const size_t> columns) const {
  std::vector<VectorPtr> selected;
  selected.reserve(columns.size());
  for (const size_t index : columns) selected.push_back(columns_[index]);
  return {std::move(selected), rows_};
}

}  // namespace rubato
