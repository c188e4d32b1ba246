#include "engine/plan_runner.h"

#include <chrono>

#include "exec/executor.h"
#include "optimizer/dependent_keys.h"
#include "optimizer/stages.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

void estimateNodes(const PlanPtr& plan, Estimator& estimator, RowEstimates& estimates) {
  estimates[plan.get()] = estimator.rows(plan);
  for (const PlanPtr& input : plan->inputs()) estimateNodes(input, estimator, estimates);
}

void runStages(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
               FunctionRef<void(const Plan&, StageProfile&)> runLast, StageObserver* observer) {
  using Clock = std::chrono::steady_clock;
  const MemoryScope scope(query.memory());
  const bool detailed = observer && observer->detailed();
  StagePlanner planner(std::move(plan), settings);
  for (uint32_t number = 1;; ++number) {
    query.checkCancelled();
    const PlanPtr stage = planner.nextStage();
    const bool last = stage == planner.remaining();
    StageProfile profile(detailed);
    StageReport report{
        .number = last ? 0 : number,
        .plan = settings.adaptiveExecution ? fetchDependentKeysLate(stage, ids, settings) : stage,
        .planned = stage,
        .profile = profile};
    if (detailed) {
      Estimator estimator(settings);
      estimateNodes(report.plan, estimator, report.estimates);
    }
    const Clock::time_point start = Clock::now();
    std::shared_ptr<const StageResult> result;
    if (last) {
      runLast(*report.plan, profile);
    } else {
      result = std::make_shared<StageResult>(number, collectStage(*report.plan, query, &profile));
    }
    report.result = result.get();
    report.elapsed = Clock::now() - start;
    if (observer) observer->finished(report);
    if (last) return;
    planner.complete(stage, result);
  }
}

}  // namespace

void runPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
             FunctionRef<void(const Batch&)> emit, StageObserver* observer) {
  const auto runLast = [&](const Plan& stage, StageProfile& profile) {
    streamStage(stage, query, &profile, emit);
  };
  runStages(std::move(plan), ids, settings, query, runLast, observer);
}

void feedPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
              FunctionRef<void(size_t worker, const Batch&)> feed, StageObserver* observer) {
  const auto runLast = [&](const Plan& stage, StageProfile& profile) {
    feedStage(stage, query, &profile, feed);
  };
  runStages(std::move(plan), ids, settings, query, runLast, observer);
}

}  // namespace rubato
