#include "connector/files/gradual_scan.h"

#include <deque>
#include <mutex>

namespace rubato {
namespace {

constexpr size_t kMaxPartitionsAtOnce = 64;

// Each split is a run of partitions. Opening it offers that run's own splits to all readers, so a large
// partition is still shared.
class GradualScan final : public TableScan {
 public:
  GradualScan(size_t partitions, PartitionScanMaker makeScan) : makeScan_(std::move(makeScan)) {
    for (size_t end = 0; end < partitions;) {
      end = std::min(partitions, end + std::clamp<size_t>(end, 1, kMaxPartitionsAtOnce));
      bounds_.push_back(end);
    }
  }

  size_t splitCount() const override { return bounds_.size() - 1; }
  std::unique_ptr<SplitReader> makeReader() const override { return std::make_unique<Reader>(*this); }

 private:
  struct Work {
    std::shared_ptr<const TableScan> scan;
    size_t split = 0;
  };

  class Reader final : public SplitReader {
   public:
    explicit Reader(const GradualScan& whole) : whole_(whole) {}

    void open(size_t split) override { whole_.offer(split); }

    std::optional<Batch> next() override {
      while (isOpen_ || takeWork()) {
        if (std::optional<Batch> batch = reader_->next()) return batch;
        isOpen_ = false;
      }
      return std::nullopt;
    }

   private:
    bool takeWork() {
      Work work = whole_.take();
      if (!work.scan) return false;
      if (work.scan != scan_) {
        reader_ = work.scan->makeReader();
        scan_ = std::move(work.scan);
      }
      reader_->open(work.split);
      isOpen_ = true;
      return true;
    }

    const GradualScan& whole_;
    // It outlives its reader.
    std::shared_ptr<const TableScan> scan_;
    std::unique_ptr<SplitReader> reader_;
    bool isOpen_ = false;
  };

  void offer(size_t run) const {
    std::shared_ptr<const TableScan> scan = makeScan_(bounds_[run], bounds_[run + 1] - bounds_[run]);
    const std::scoped_lock lock(mutex_);
    if (scan->splitCount() > 0) offered_.push_back({std::move(scan)});
  }

  Work take() const {
    const std::scoped_lock lock(mutex_);
    if (offered_.empty()) return {};
    Work work = offered_.front();
    if (++offered_.front().split == work.scan->splitCount()) offered_.pop_front();
    return work;
  }

  PartitionScanMaker makeScan_;
  std::vector<size_t> bounds_ = {0};
  mutable std::mutex mutex_;
  // Each scan with its first split that no reader has taken.
  mutable std::deque<Work> offered_;
};

}  // namespace

std::unique_ptr<TableScan> makeGradualScan(size_t partitions, PartitionScanMaker makeScan) {
  return std::make_unique<GradualScan>(partitions, std::move(makeScan));
}

}  // namespace rubato
