#pragma once

#include <set>

#include "optimizer/estimates.h"
#include "optimizer/optimizer.h"
#include "optimizer/shared_scan.h"

namespace rubato {

// Cuts an optimized plan into stages while it runs. A stage is a join's right side or a shared subplan.
// Its result goes back into the plan as a leaf, and what remains is improved with what is now known.
class StagePlanner {
 public:
  StagePlanner(PlanPtr plan, const OptimizerSettings& settings);

  // The subplan to run next. It is remaining() itself when that is the last stage.
  PlanPtr nextStage();
  void complete(const PlanPtr& stage, const std::shared_ptr<const StageResult>& result);
  const PlanPtr& remaining() const { return plan_; }

  // The plan as EXPLAIN shows it, with the runtime filters that it can expect.
  PlanPtr sketch() const;

 private:
  bool dropsRows(const Plan& plan) const;
  PlanPtr bestReadyStage() const;

  PlanPtr plan_;
  OptimizerSettings settings_;
  // The numbers of the finished stages that dropped rows.
  std::set<uint32_t> reducedStages_;
  // Set while the running stage is such a scan.
  std::optional<SharedScan> sharedScan_;
};

}  // namespace rubato
