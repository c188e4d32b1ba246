#include "optimizer/stages.h"

#include "optimizer/plan_tools.h"
#include "optimizer/runtime_filters.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

// A stage that drops no rows filters no other, but may be filtered by them: it counts as this much larger.
constexpr double kWholeTablePenalty = 100;
// How much larger than the left side a right side must look before they are swapped. One that is
// materialized already has been paid for, mostly.
constexpr double kSwapRatio = 2;
constexpr double kMaterializedSwapRatio = 8;
constexpr double kLeastRowsToSwap = 10'000;

// Collects the stages that wait for no other.
class ReadyStages {
 public:
  // Returns whether the plan holds no stage that has yet to run.
  bool visit(const PlanPtr& plan) {
    if (const auto* shared = plan->as<Shared>()) {
      if (seen_.insert(shared->id).second && visit(plan->input())) stages.push_back(plan->input());
      return false;
    }
    bool ready = true;
    for (size_t i = 0; i < plan->inputs().size(); ++i) {
      const PlanPtr& input = plan->input(i);
      const bool inputReady = visit(input);
      const bool stage = plan->as<Join>() && i == 1 && !input->as<Materialized>();
      if (stage && inputReady) stages.push_back(input);
      ready = ready && inputReady && !stage;
    }
    return ready;
  }

  std::vector<PlanPtr> stages;

 private:
  std::set<uint32_t> seen_;
};

PlanPtr withResult(const PlanPtr& plan, const PlanPtr& stage,
                   const std::shared_ptr<const StageResult>& result, InputRewriter& inputs) {
  if (plan == stage || (plan->as<Shared>() && plan->input() == stage)) {
    return makePlan(Materialized{result, plan->outputs()});
  }
  PlanPtr rewritten =
      inputs(plan, [&](const PlanPtr& input) { return withResult(input, stage, result, inputs); });
  const auto* join = rewritten->as<Join>();
  const auto* right = join ? rewritten->input(1)->as<Materialized>() : nullptr;
  // This spares the stages below the left side too.
  if (right && right->result->rows() == 0 && dropsUnmatchedLeftRows(join->kind))
    return emptyPlan(plan->outputs());
  return rewritten;
}

bool betterSwapped(const Plan& plan, Estimator& estimator) {
  const auto* join = plan.as<Join>();
  if (!join || join->kind == JoinKind::kSingle || join->kind == JoinKind::kMark) return false;
  const bool paidFor = plan.input(1)->as<Materialized>() && !plan.input(0)->as<Materialized>();
  const double right = estimator.rows(plan.input(1));
  return right >= kLeastRowsToSwap &&
         right > (paidFor ? kMaterializedSwapRatio : kSwapRatio) * estimator.rows(plan.input(0));
}

PlanPtr withSmallerSidesBuilt(const PlanPtr& plan, Estimator& estimator, InputRewriter& inputs) {
  PlanPtr rewritten =
      inputs(plan, [&](const PlanPtr& input) { return withSmallerSidesBuilt(input, estimator, inputs); });
  if (!betterSwapped(*rewritten, estimator)) return rewritten;
  Join swapped = *rewritten->as<Join>();
  swapped.kind = flipped(swapped.kind);
  for (JoinKey& key : swapped.keys) std::swap(key.left, key.right);
  return selected(makePlan(std::move(swapped), {rewritten->input(1), rewritten->input(0)}), plan->outputs());
}

}  // namespace

StagePlanner::StagePlanner(PlanPtr plan, const OptimizerSettings& settings)
    : plan_(std::move(plan)), settings_(settings) {}

bool StagePlanner::dropsRows(const Plan& plan) const {
  if (const auto* scan = plan.as<Scan>()) return !scan->filters.empty();
  if (const auto* leaf = plan.as<Materialized>()) return reducedStages_.contains(leaf->result->stage());
  if (const auto* join = plan.as<Join>(); join && (join->condition || join->kind >= JoinKind::kSemi))
    return true;
  if (plan.as<Filter>() || plan.as<Limit>() || plan.as<Values>() || plan.as<Shared>()) return true;
  if (plan.as<Sort>() && plan.as<Sort>()->limit) return true;
  return std::ranges::any_of(plan.inputs(), [&](const PlanPtr& input) { return dropsRows(*input); });
}

PlanPtr StagePlanner::nextStage() {
  PlanPtr stage = bestReadyStage();
  if (settings_.adaptiveExecution) sharedScan_ = SharedScan::find(stage, plan_, settings_);
  return sharedScan_ ? sharedScan_->scan() : stage;
}

PlanPtr StagePlanner::bestReadyStage() const {
  ReadyStages ready;
  if (ready.visit(plan_)) return plan_;
  if (ready.stages.size() == 1) return ready.stages[0];
  Estimator estimator(settings_);
  return std::ranges::min(ready.stages, {}, [&](const PlanPtr& stage) {
    return estimator.rows(stage) * (dropsRows(*stage) ? 1 : kWholeTablePenalty);
  });
}

void StagePlanner::complete(const PlanPtr& stage, const std::shared_ptr<const StageResult>& result) {
  const bool reduced = dropsRows(*stage);
  if (reduced) reducedStages_.insert(result->stage());
  if (sharedScan_) {
    plan_ = std::exchange(sharedScan_, std::nullopt)->applyTo(plan_, *result);
    return;
  }
  InputRewriter replacing;
  plan_ = withResult(plan_, stage, result, replacing);
  Estimator estimator(settings_);
  InputRewriter swapping;
  if (settings_.adaptiveExecution && settings_.joinOrdering == JoinOrdering::kAutomatic)
    plan_ = withSmallerSidesBuilt(plan_, estimator, swapping);
  if (settings_.dynamicFiltering) plan_ = addRuntimeFilters(plan_, *result, reduced, settings_);
}

PlanPtr StagePlanner::sketch() const {
  if (!settings_.dynamicFiltering) return plan_;
  return sketchRuntimeFilters(plan_, [&](const Plan& side) { return dropsRows(side); }, settings_);
}

}  // namespace rubato
