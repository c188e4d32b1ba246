#pragma once

#include <cstdint>
#include <vector>

#include "vector/batch.h"

namespace rubato {

// The rows that a stage produced, in no order, as one batch. Flat columns are resident.
class StageResult {
 public:
  StageResult(uint32_t stage, Batch data) : stage_(stage), data_(std::move(data)) {}

  // Stages are numbered from 1 in the order in which they ran.
  uint32_t stage() const { return stage_; }
  uint64_t rows() const { return data_.rows(); }
  const Batch& data() const { return data_; }

 private:
  uint32_t stage_;
  Batch data_;
};

}  // namespace rubato
