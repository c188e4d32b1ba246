#pragma once

#include <cstdint>
#include <vector>

#include "vector/batch.h"

namespace rubato {

// The rows that a stage produced, in no order.
class StageResult {
 public:
  StageResult(uint32_t stage, std::vector<Batch> batches) : stage_(stage), batches_(std::move(batches)) {
    for (const Batch& batch : batches_) rows_ += batch.rows();
  }

  // Stages are numbered from 1 in the order in which they ran.
  uint32_t stage() const { return stage_; }
  uint64_t rows() const { return rows_; }
  const std::vector<Batch>& batches() const { return batches_; }

 private:
  uint32_t stage_;
  uint64_t rows_ = 0;
  std::vector<Batch> batches_;
};

}  // namespace rubato
