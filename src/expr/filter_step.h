#pragma once

#include <memory>
#include <span>
#include <vector>

#include "expr/row_test.h"

namespace rubato {

// What a filter step has cost and gained lately.
//
// Steps are ranked by what they would cost on a whole batch. Time on a few rows says little about that, as
// much of it is fixed: a page is decompressed whether one row is wanted or all. It does give a lower bound,
// and a step whose bound looks good is moved up and measured there.
class StepRecord {
 public:
  StepRecord() = default;
  // An optional step may be left out without changing the answer.
  explicit StepRecord(bool optional) : optional_(optional) {}

  // The step saw `rows` of a batch's rows.
  void add(uint32_t batchRows, uint32_t rows, uint32_t passed, int64_t nanos);
  // Zero for a step that has not run, so that it gets its turn.
  double nanosPerDroppedRow() const;

  // Whether to leave the step out for these rows. An optional step that drops few rows rests for longer
  // and longer, but is tried again in between, because files are often clustered.
  bool rests(uint32_t rows);

 private:
  // A quotient of sums in which older terms count for less.
  struct Rate {
    double amount = 0;
    double rows = 0;

    void add(double moreAmount, double moreRows);
    double perRow() const { return amount / (rows + 1); }
  };

  void judge(uint32_t rows, uint32_t passed);

  bool optional_ = false;
  Rate dropped_;
  // Over whole batches, however few of their rows the step saw.
  Rate leastNanos_;
  // Over the batches of which it saw most.
  Rate leadingNanos_;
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
