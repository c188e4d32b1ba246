#pragma once

#include <set>
#include <string>
#include <vector>

#include "optimizer/optimizer.h"
#include "optimizer/shared_scan.h"
#include "vector/batch.h"

namespace rubato {

class MeasuredJoins;

// A subplan to run, and when to give up on it.
struct Stage {
  struct Limit {
    enum class Kind : uint8_t {
      kFanOut,     // a join gives more than `rows`, and `perSourceRow` for each row of its pipeline's source
      kBuildSide,  // the node gives more than `rows`
      kGrouping,   // after `rows` rows an aggregation is on course for more than `groups` groups
    };

    Kind kind;
    const Plan* node;
    int64_t rows;
    int64_t perSourceRow = 0;
    double groups = 0;
  };

  // The stage ends after `rows` if it is on course for more than `worthStoring`.
  struct Sampling {
    int64_t rows;
    double worthStoring;
  };

  PlanPtr plan;
  // Whether its rows are the statement's.
  bool last = false;
  // It is stopped as soon as one is passed.
  std::vector<Limit> limits;
  std::optional<Sampling> sampling;
};

// Cuts an optimized plan into stages while it runs. A stage is a join's right side, a shared subplan, or
// something to measure. Its result goes back into the plan as a leaf, and what remains is planned again
// where that showed the estimates wrong.
class StagePlanner {
 public:
  StagePlanner(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings);
  ~StagePlanner();

  // Unless it is the last, complete(), sampled() or stopped() must follow.
  Stage nextStage();
  // Before the result is made known to anything that estimates learn from.
  void produced(uint64_t rows);
  void complete(const std::shared_ptr<const StageResult>& result);
  void sampled(Batch sample, double expectedRows);
  void stopped(Stage::Limit::Kind passed, int64_t rows);

  // Why the plan was changed since the last call, a sentence each.
  std::vector<std::string> takeReplans() { return std::exchange(replans_, {}); }

 private:
  struct Candidate;
  class ReadyStages;

  bool mayReplan() const;
  Candidate choose();
  Candidate filterFor(const Candidate& stage) const;
  void limitBuildSide(const Plan& join, Stage& stage) const;
  void limitGroupings(Stage& stage) const;
  void limitFanOut(const Plan& node, Stage& stage) const;
  void replanAfterSurprise(const StageResult& result, double expectedRows);
  void startMeasuring(const std::string& reason);

  PlanPtr plan_;
  PlanIds& ids_;
  OptimizerSettings settings_;
  // The numbers of the finished stages that dropped rows.
  std::set<uint32_t> reducedStages_;

  PlanPtr running_;
  // Nothing if a surprise would not be worth acting on.
  std::optional<double> expectedRows_;
  // Set while the running stage is such a scan.
  std::optional<SharedScan> sharedScan_;

  // Set once estimates are no longer trusted.
  std::unique_ptr<MeasuredJoins> measured_;
  double doubt_ = 1;
  int replanCount_ = 0;
  std::vector<std::string> replans_;
};

// The plan as EXPLAIN shows it, with the runtime filters that it can expect.
PlanPtr sketchPlan(const PlanPtr& plan, const OptimizerSettings& settings);

}  // namespace rubato
