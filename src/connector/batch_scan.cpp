#include "connector/batch_scan.h"

namespace rubato {
namespace {

constexpr size_t kBatchesPerSplit = 8;

class BatchScan final : public TableScan {
 public:
  BatchScan(size_t batches, std::function<Batch(size_t)> makeBatch)
      : batches_(batches), makeBatch_(std::move(makeBatch)) {}

  size_t splitCount() const override { return (batches_ + kBatchesPerSplit - 1) / kBatchesPerSplit; }
  std::unique_ptr<SplitReader> makeReader() const override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SplitReader {
   public:
    explicit Reader(const BatchScan& scan) : scan_(scan) {}

    void open(size_t split) override {
      next_ = split * kBatchesPerSplit;
      end_ = std::min(next_ + kBatchesPerSplit, scan_.batches_);
    }
    std::optional<Batch> next() override {
      if (next_ == end_) return std::nullopt;
      return scan_.makeBatch_(next_++);
    }

   private:
    const BatchScan& scan_;
    size_t next_ = 0;
    size_t end_ = 0;
  };

  size_t batches_;
  std::function<Batch(size_t)> makeBatch_;
};

}  // namespace

std::unique_ptr<TableScan> makeBatchScan(size_t batches, std::function<Batch(size_t)> makeBatch) {
  return std::make_unique<BatchScan>(batches, std::move(makeBatch));
}

}  // namespace rubato
