#include "expr/filter_step.h"

#include <algorithm>
#include <iterator>
#include <map>

namespace rubato {
namespace {

// How much a batch's measurements count after the next one.
constexpr double kMemory = 0.99;
// The share of a filter's time that may go into trying a step up front again.
constexpr double kRetryShare = 0.02;

// An optional step is judged every so many rows, and has to drop this share of them.
constexpr uint64_t kTrialRows = 4 * kBatchRows;
constexpr double kMinDroppedShare = 0.15;
constexpr uint64_t kFirstRestRows = 4 * kTrialRows;
constexpr uint64_t kMaxRestRows = 64 * kTrialRows;

FilterStep predicateStep(std::span<const ExprPtr> conjuncts, size_t index, std::span<const Column> layout) {
  const ExprPtr& predicate = conjuncts[index];
  std::vector<Column> columns;
  FilterStep step{.conjuncts = {index}, .record = StepRecord(predicate->is(ExprKind::kInKeySet))};
  forEachColumn(*predicate, [&](const Column& column) {
    if (std::find(columns.begin(), columns.end(), column) != columns.end()) return;
    columns.push_back(column);
    step.positions.push_back(positionOf(column.id, layout));
  });
  step.test = makePredicateTest(predicate, columns);
  return step;
}

FilterStep domainStep(std::span<const ExprPtr> conjuncts, const std::vector<size_t>& indices,
                      size_t position) {
  std::vector<ExprPtr> terms;
  terms.reserve(indices.size());
  for (const size_t index : indices) terms.push_back(conjuncts[index]);
  return {.test = makeDomainTest(domainsOf(makeAnd(std::move(terms))).front().domain),
          .positions = {position},
          .conjuncts = indices};
}

}  // namespace

void StepRecord::Rate::add(double moreAmount, double moreRows) {
  amount = amount * kMemory + moreAmount;
  rows = rows * kMemory + moreRows;
}

void StepRecord::add(uint32_t batchRows, uint32_t rows, uint32_t passed, int64_t nanos) {
  dropped_.add(rows - passed, rows);
  leastNanos_.add(static_cast<double>(nanos), batchRows);
  if (rows > batchRows / 2) {
    leadingNanos_.add(static_cast<double>(nanos), rows);
  } else {
    leadingNanos_.rows += kRetryShare * batchRows;
  }
  if (optional_) judge(rows, passed);
}

double StepRecord::nanosPerDroppedRow() const {
  constexpr double kLeastDropped = 1e-6;
  return std::max(leastNanos_.perRow(), leadingNanos_.perRow()) / std::max(dropped_.perRow(), kLeastDropped);
}

void StepRecord::judge(uint32_t rows, uint32_t passed) {
  trialRows_ += rows;
  trialPassed_ += passed;
  if (trialRows_ < kTrialRows) return;
  const bool useful = trialRows_ - trialPassed_ >= kMinDroppedShare * trialRows_;
  restRows_ = useful ? 0 : std::clamp(2 * restRows_, kFirstRestRows, kMaxRestRows);
  restLeft_ = restRows_;
  trialRows_ = trialPassed_ = 0;
}

bool StepRecord::rests(uint32_t rows) {
  if (restLeft_ == 0) return false;
  restLeft_ -= std::min<uint64_t>(restLeft_, rows);
  return true;
}

std::vector<FilterStep> planFilterSteps(std::span<const ExprPtr> conjuncts, std::span<const Column> layout) {
  std::map<size_t, std::vector<size_t>> domainConjuncts;
  std::vector<size_t> others;
  for (size_t i = 0; i < conjuncts.size(); ++i) {
    const std::vector<ColumnDomain> domains = domainsOf(conjuncts[i]);
    const bool exact = domains.size() == 1 && domains[0].exact;
    (exact ? domainConjuncts[positionOf(domains[0].column.id, layout)] : others).push_back(i);
  }
  std::vector<FilterStep> steps;
  steps.reserve(domainConjuncts.size() + others.size());
  for (const auto& [position, indices] : domainConjuncts)
    steps.push_back(domainStep(conjuncts, indices, position));
  for (const size_t index : others) steps.push_back(predicateStep(conjuncts, index, layout));
  return steps;
}

}  // namespace rubato
