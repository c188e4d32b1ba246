#pragma once

#include <memory>
#include <span>
#include <vector>

#include "expr/row_test.h"

namespace rubato {

// What a filter step has cost and gained lately.
class StepRecord {
 public:
  StepRecord() = default;
  // An optional step may be left out without changing the answer.
  explicit StepRecord(bool optional) : optional_(optional) {}

  void add(uint32_t rows, uint32_t passed, int64_t nanos);
  // Zero for a step that has not run, so that it gets its turn.
  double nanosPerDroppedRow() const { return nanos_ / (dropped_ + 1); }
  // Makes what has been measured so far count for less than what comes.
  void age();

  // Whether to leave the step out for these rows. An optional step that drops few rows rests for longer
  // and longer, but is tried again in between, because files are often clustered.
  bool rests(uint32_t rows);

 private:
  bool optional_ = false;
  double nanos_ = 0;
  double dropped_ = 0;
  uint64_t trialRows_ = 0;
  uint64_t trialPassed_ = 0;
  uint64_t restRows_ = 0;
  uint64_t restLeft_ = 0;
};

struct FilterStep {
  std::unique_ptr<RowTest> test;
  // Where the test's columns are in the filter's batches.
  std::vector<size_t> positions;
  // The conjuncts that the test stands for.
  std::vector<size_t> conjuncts;
  StepRecord record;
  bool proven = false;
};

// A step for each conjunct, except that those that are exactly a domain of one column share one.
// Steps that are likely to be cheap come first.
std::vector<FilterStep> planFilterSteps(std::span<const ExprPtr> conjuncts, std::span<const Column> layout);

}  // namespace rubato
