#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/query_context.h"
#include "vector/batch.h"

namespace rubato {

enum class Demand : uint8_t {
  kAllRows,
  kSomeRows,  // a limit may be reached before the input ends
  kNoMoreRows,
};

// A step of a pipeline. Workers push batches through it at the same time, each under its own number.
class BatchOperator {
 public:
  virtual ~BatchOperator() = default;

  // The batch is not empty.
  virtual void push(size_t worker, Batch batch) = 0;
  // Called once, after the last push. Operators that hold rows back pass them on here.
  virtual void finish() {}
  virtual Demand demand() const { return Demand::kAllRows; }
};

using OperatorPtr = std::unique_ptr<BatchOperator>;

// An operator that passes rows on as they come.
class StreamingOperator : public BatchOperator {
 public:
  explicit StreamingOperator(BatchOperator& next) : next_(next) {}

  Demand demand() const override { return next_.demand(); }

 protected:
  BatchOperator& next() const { return next_; }
  void pass(size_t worker, Batch batch) const {
    if (batch.rows() > 0) next_.push(worker, std::move(batch));
  }

 private:
  BatchOperator& next_;
};

// One T for each worker that turns up.
template <typename T>
class PerWorker {
 public:
  PerWorker(const QueryContext& query, std::function<std::unique_ptr<T>()> make)
      : slots_(query.workers()), make_(std::move(make)) {}

  T& operator[](size_t worker) {
    if (!slots_[worker]) slots_[worker] = make_();
    return *slots_[worker];
  }

  std::vector<std::unique_ptr<T>> release() {
    std::erase(slots_, nullptr);
    return std::move(slots_);
  }

 private:
  std::vector<std::unique_ptr<T>> slots_;
  std::function<std::unique_ptr<T>()> make_;
};

// Calls task(worker, begin, count) in parallel for stretches of at most `stretch` rows.
void forEachStretch(QueryContext& query, size_t rows, uint32_t stretch,
                    FunctionRef<void(size_t worker, size_t begin, uint32_t count)> task);

// Pushes rows 0 to `rows` from all workers, in batches that `cut` makes, while `next` wants more.
void pushInParallel(QueryContext& query, size_t rows, BatchOperator& next,
                    FunctionRef<Batch(uint32_t begin, uint32_t count)> cut);

Batch sliceBatch(const Batch& batch, uint32_t begin, uint32_t count);

}  // namespace rubato
