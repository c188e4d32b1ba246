#include "optimizer/sampling/sketching_scan.h"

#include <mutex>

#include "vector/vector_ops.h"

namespace rubato {
namespace {

using Finished = std::function<void(std::span<const ColumnSketch>, uint64_t)>;

class SketchingScan final : public TableScan {
 public:
  SketchingScan(std::unique_ptr<TableScan> scan, std::vector<size_t> positions, Finished finished)
      : scan_(std::move(scan)),
        positions_(std::move(positions)),
        finished_(std::move(finished)),
        sketches_(positions_.size()) {}

  size_t splitCount() const override { return scan_->splitCount(); }
  std::unique_ptr<SplitReader> makeReader() const override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SplitReader {
   public:
    explicit Reader(const SketchingScan& scan) : scan_(scan), reader_(scan.scan_->makeReader()) {}

    void open(size_t split) override {
      reader_->open(split);
      sketches_.assign(scan_.positions_.size(), {});
      rows_ = 0;
    }

    std::optional<Batch> next() override {
      std::optional<Batch> batch = reader_->next();
      if (!batch) scan_.addSplit(sketches_, rows_);
      if (!batch || batch->rows() == 0) return batch;
      rows_ += batch->rows();
      for (size_t i = 0; i < sketches_.size(); ++i)
        sketches_[i].add(*flatten(batch->column(scan_.positions_[i])));
      return batch;
    }

   private:
    const SketchingScan& scan_;
    std::unique_ptr<SplitReader> reader_;
    std::vector<ColumnSketch> sketches_;
    uint64_t rows_ = 0;
  };

  void addSplit(const std::vector<ColumnSketch>& sketches, uint64_t rows) const {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < sketches.size(); ++i) sketches_[i].merge(sketches[i]);
    rows_ += rows;
    if (++endedSplits_ == splitCount()) finished_(sketches_, rows_);
  }

  std::unique_ptr<TableScan> scan_;
  std::vector<size_t> positions_;
  Finished finished_;
  mutable std::mutex mutex_;
  mutable std::vector<ColumnSketch> sketches_;
  mutable uint64_t rows_ = 0;
  mutable size_t endedSplits_ = 0;
};

}  // namespace

std::unique_ptr<TableScan> withSketching(std::unique_ptr<TableScan> scan, std::vector<size_t> positions,
                                         Finished finished) {
  return std::make_unique<SketchingScan>(std::move(scan), std::move(positions), std::move(finished));
}

}  // namespace rubato
