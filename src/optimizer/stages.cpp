#include "optimizer/stages.h"

#include "optimizer/adaptive/measured_joins.h"
#include "optimizer/adaptive/plan_bounds.h"
#include "optimizer/adaptive/plan_edits.h"
#include "optimizer/estimates.h"
#include "optimizer/joins/early_aggregation.h"
#include "optimizer/runtime_filters.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

// A stage that drops no rows filters no other, but may be filtered by them: it counts as this much larger.
constexpr double kWholeTablePenalty = 100;
constexpr double kMeasuredWholeTablePenalty = 8;
// A plan may have its reasons to build the larger side of a join, but not one this many times larger.
constexpr double kMaxPlannedExcess = 4;
// What reading a row costs, beside storing it.
constexpr double kReadingShare = 1.0 / 32;
constexpr double kSmallSideRatio = 8;
constexpr int kMaxReplans = 8;

struct Thresholds {
  // By what factor a stage's size must be off for the rest to be planned again, and by what product of such
  // factors for estimates to be given up. Both sizes count as larger by `slackRows`.
  double surprise;
  double shock;
  double slackRows;
  // With fewer rows left to read, planning costs more than it can save.
  double leastInput;
  // Estimating a join costs as much as a few thousand rows do. So it is done only for a stage of this many
  // rows, or with this many left to read.
  double notableRows;
  double largeInput;
  // A join or a build side is never stopped at fewer rows.
  int64_t leastFanOut;
  double leastBuild;
  // A join explodes if it gives this many rows for each that enters its pipeline.
  int64_t fanOut;
  // An early aggregation is judged after this many rows.
  int64_t groupedRows;
  int64_t sampleRows;
  // A relation is stored if it has at most this many rows, or this share of its table up to the maximum.
  double storedRows;
  double storedShare;
  double maxStoredRows;
};

constexpr Thresholds kThresholds{.surprise = 4,
                                 .shock = 30,
                                 .slackRows = 20,
                                 .leastInput = 100'000,
                                 .notableRows = 4096,
                                 .largeInput = 1e6,
                                 .leastFanOut = 100'000,
                                 .leastBuild = 65'536,
                                 .fanOut = 4,
                                 .groupedRows = 16'384,
                                 .sampleRows = 16'384,
                                 .storedRows = 200'000,
                                 .storedShare = 1.0 / 16,
                                 .maxStoredRows = 4e6};
constexpr Thresholds kForced{.surprise = 1, .shock = 1.5, .slackRows = 1, .sampleRows = 1, .storedRows = 20};

const Thresholds& thresholdsOf(const OptimizerSettings& settings) {
  return settings.forcedReplanning ? kForced : kThresholds;
}

bool dropsRows(const Plan& plan, const std::set<uint32_t>& reducedStages) {
  if (const auto* scan = plan.as<Scan>()) return !scan->filters.empty();
  if (const auto* leaf = plan.as<Materialized>()) return reducedStages.contains(leaf->result->stage());
  if (const auto* join = plan.as<Join>(); join && (join->condition || join->kind >= JoinKind::kSemi))
    return true;
  if (plan.as<Filter>() || plan.as<Limit>() || plan.as<Values>() || plan.as<Shared>()) return true;
  if (plan.as<Sort>() && plan.as<Sort>()->limit) return true;
  return std::ranges::any_of(plan.inputs(),
                             [&](const PlanPtr& input) { return dropsRows(*input, reducedStages); });
}

double builtRows(const Plan& node) {
  if (&pipelineSource(node) == &node) return 0;
  return builtRows(*node.input()) + (node.as<Join>() ? largestInput(*node.input(1)) : 0);
}

// Its estimate is kept from one statement to the next.
bool isPlainScan(const Plan& plan) {
  if (plan.as<Project>() || plan.as<Filter>() || plan.as<Aggregate>()) return isPlainScan(*plan.input());
  return plan.as<Scan>() && std::ranges::none_of(plan.as<Scan>()->filters, isRuntimeFilter);
}

bool hasAggregation(const Plan& stage) {
  return stage.as<Aggregate>() ||
         std::ranges::any_of(stage.inputs(), [](const PlanPtr& input) { return hasAggregation(*input); });
}

bool hasJoin(const Plan& plan) {
  // A shared input may be reached in very many ways, and has joins often enough.
  return plan.as<Join>() || plan.as<Shared>() ||
         std::ranges::any_of(plan.inputs(), [](const PlanPtr& input) { return hasJoin(*input); });
}

}  // namespace

struct StagePlanner::Candidate {
  PlanPtr plan;
  // The join whose right side it is, if any.
  const Plan* join = nullptr;
  // It runs only to be measured.
  bool relation = false;
};

// Collects the stages that wait for no other.
class StagePlanner::ReadyStages {
 public:
  explicit ReadyStages(const MeasuredJoins* measured) : measured_(measured) {}

  // Returns whether the plan holds no stage that has yet to run.
  bool visit(const PlanPtr& plan) {
    if (const auto* shared = plan->as<Shared>()) {
      if (seen_.insert(shared->id).second && visit(plan->input())) stages.push_back({plan->input()});
      return false;
    }
    if (measured_ && visitUnmeasured(plan)) return false;
    bool ready = true;
    for (size_t i = 0; i < plan->inputs().size(); ++i) {
      const PlanPtr& input = plan->input(i);
      const bool inputReady = visit(input);
      const bool stage = plan->as<Join>() && i == 1 && !input->as<Materialized>();
      if (stage && inputReady) stages.push_back({input, plan.get()});
      ready = ready && inputReady && !stage;
    }
    return ready;
  }

  std::vector<Candidate> stages;

 private:
  bool visitUnmeasured(const PlanPtr& plan) {
    const std::vector<PlanPtr> relations = measured_->unmeasured(plan);
    for (const PlanPtr& relation : relations) {
      if (visit(relation)) stages.push_back({.plan = relation, .relation = true});
    }
    return !relations.empty();
  }

  const MeasuredJoins* measured_;
  std::set<uint32_t> seen_;
};

StagePlanner::StagePlanner(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings)
    : plan_(std::move(plan)), ids_(ids), settings_(settings) {}

StagePlanner::~StagePlanner() = default;

bool StagePlanner::mayReplan() const {
  return settings_.adaptiveExecution && settings_.joinOrdering == JoinOrdering::kAutomatic &&
         replanCount_ < kMaxReplans;
}

StagePlanner::Candidate StagePlanner::choose() {
  if (measured_) {
    const MeasuredJoins::Step step = measured_->advance(plan_);
    plan_ = step.plan;
    if (step.groups) replans_.emplace_back("An input repeats its keys, so it is grouped before its joins.");
    if (step.stage) return {step.stage};
  }
  ReadyStages ready(measured_.get());
  if (ready.visit(plan_)) return {plan_};
  if (ready.stages.size() == 1) return filterFor(ready.stages[0]);
  Estimator estimator(settings_);
  return filterFor(std::ranges::min(ready.stages, {}, [&](const Candidate& stage) {
    const bool reduces = dropsRows(*stage.plan, reducedStages_);
    const double input = largestInput(*stage.plan);
    if (measured_) return reduces ? input : input * kMeasuredWholeTablePenalty;
    // However few rows come out, the input has to be read.
    const double rows = std::clamp(estimator.rows(stage.plan), input * kReadingShare, input);
    return reduces ? rows : rows * kWholeTablePenalty;
  }));
}

// A build side that reads far more than the side that probes it may be filtered by that one, at little cost.
StagePlanner::Candidate StagePlanner::filterFor(const Candidate& stage) const {
  if (!stage.join || !mayReplan() || !dropsUnmatchedRightRows(stage.join->as<Join>()->kind)) return stage;
  const PlanPtr& probe = stage.join->input(0);
  const double input = largestInput(*stage.plan);
  const bool pays =
      input >= thresholdsOf(settings_).leastInput && largestInput(*probe) * kSmallSideRatio <= input;
  if (!pays || finishedRowsOf(*probe) || !dropsRows(*probe, reducedStages_)) return stage;
  ReadyStages ready(measured_.get());
  return ready.visit(probe) ? Candidate{probe} : ready.stages.empty() ? stage : ready.stages[0];
}

void StagePlanner::limitFanOut(const Plan& node, Stage& stage) const {
  const Thresholds& thresholds = thresholdsOf(settings_);
  if (node.as<Join>() && node.as<Join>()->kind == JoinKind::kInner) {
    const auto built = settings_.forcedReplanning ? 0 : static_cast<int64_t>(builtRows(node));
    stage.limits.push_back(
        {Stage::Limit::Kind::kFanOut, &node, thresholds.leastFanOut + built, thresholds.fanOut});
  }
  for (const PlanPtr& input : node.inputs()) limitFanOut(*input, stage);
}

// An early aggregation must at least halve its rows.
void StagePlanner::limitGroupings(Stage& stage) const {
  const int64_t rows = thresholdsOf(settings_).groupedRows;
  if (!hasAggregation(*running_) || largestInput(*running_) < static_cast<double>(4 * rows)) return;
  for (const Plan* early : earlyAggregationsIn(plan_, ids_)) {
    stage.limits.push_back({.kind = Stage::Limit::Kind::kGrouping,
                            .node = early,
                            .rows = rows,
                            .groups = largestInput(*early) / 2});
  }
}

Stage StagePlanner::nextStage() {
  const Candidate chosen = choose();
  if (settings_.adaptiveExecution) sharedScan_ = SharedScan::find(chosen.plan, plan_, settings_);
  running_ = sharedScan_ ? sharedScan_->scan() : chosen.plan;
  Stage stage{running_, running_ == plan_};
  if (sharedScan_) return stage;

  const Thresholds& thresholds = thresholdsOf(settings_);
  if (chosen.relation && streamsFromTables(*running_)) {
    const double share = std::min(largestInput(*running_) * thresholds.storedShare, thresholds.maxStoredRows);
    stage.sampling = {thresholds.sampleRows, std::max(thresholds.storedRows, share)};
  }
  if (!mayReplan()) return stage;
  if (!measured_) {
    limitFanOut(*running_, stage);
    limitGroupings(stage);
  }
  if (chosen.join) limitBuildSide(*chosen.join, stage);
  return stage;
}

void StagePlanner::limitBuildSide(const Plan& join, Stage& stage) const {
  const bool sidesMeasured = measured_ && JoinRegion::startsAt(join);
  if (!canSwapSides(*join.as<Join>()) || sidesMeasured || !streamsFromTables(*running_)) return;
  const double otherSide = largestInput(*join.input(0));
  double rows = std::max(thresholdsOf(settings_).leastBuild, otherSide);
  if (!measured_ && largestInput(*running_) > rows) {
    rows = std::max(rows, std::min(2 * Estimator(settings_).rows(running_), kMaxPlannedExcess * otherSide));
  }
  stage.limits.push_back({Stage::Limit::Kind::kBuildSide, running_.get(), static_cast<int64_t>(rows)});
}

void StagePlanner::produced(uint64_t rows) {
  expectedRows_.reset();
  if (!mayReplan() || measured_ || sharedScan_) return;
  const Thresholds& thresholds = thresholdsOf(settings_);
  const double input = allInputs(*plan_);
  if (input < thresholds.leastInput) return;
  if (isPlainScan(*running_) || static_cast<double>(rows) >= thresholds.notableRows ||
      input >= thresholds.largeInput) {
    expectedRows_ = Estimator(settings_).rows(running_);
  }
}

void StagePlanner::complete(const std::shared_ptr<const StageResult>& result) {
  const bool reduced = dropsRows(*running_, reducedStages_);
  if (reduced) reducedStages_.insert(result->stage());
  if (sharedScan_) {
    plan_ = std::exchange(sharedScan_, std::nullopt)->applyTo(plan_, *result);
    return;
  }
  plan_ = withResult(plan_, std::exchange(running_, nullptr), result);
  if (expectedRows_) replanAfterSurprise(*result, *expectedRows_);
  if (settings_.dynamicFiltering) plan_ = addRuntimeFilters(plan_, *result, reduced, settings_);
}

void StagePlanner::replanAfterSurprise(const StageResult& result, double expectedRows) {
  const Thresholds& thresholds = thresholdsOf(settings_);
  const double ratio =
      (static_cast<double>(result.rows()) + thresholds.slackRows) / (expectedRows + thresholds.slackRows);
  const double error = std::max(ratio, 1 / ratio);
  const double input = allInputs(*plan_);
  if (error < thresholds.surprise || !hasJoin(*plan_) || input < thresholds.leastInput) {
    if (input >= thresholds.largeInput) plan_ = withSmallerSidesBuilt(plan_, settings_);
    return;
  }
  const std::string surprise = fmt::format("Stage {} gave {} rows where {:.0f} were expected", result.stage(),
                                           result.rows(), expectedRows);
  doubt_ *= error;
  if (doubt_ >= thresholds.shock) return startMeasuring(surprise);
  ++replanCount_;
  replans_.push_back(surprise + ", so the rest was planned again.");
  plan_ = reoptimize(plan_, ids_, settings_);
}

void StagePlanner::startMeasuring(const std::string& reason) {
  ++replanCount_;
  replans_.push_back(reason + ", so the remaining joins are ordered by measuring their inputs.");
  if (measured_) return;
  measured_ = std::make_unique<MeasuredJoins>(ids_, settings_);
  plan_ = withoutEarlyAggregations(plan_, ids_);
}

void StagePlanner::sampled(Batch sample, double expectedRows) {
  replans_.push_back(fmt::format("An input was on course for {:.0f} rows, so its first {} serve as a sample.",
                                 expectedRows, sample.rows()));
  measured_->addSample(running_, std::move(sample), expectedRows);
}

void StagePlanner::stopped(Stage::Limit::Kind passed, int64_t rows) {
  switch (passed) {
    case Stage::Limit::Kind::kFanOut:
      return startMeasuring(fmt::format("A join was stopped as it multiplied its input to {} rows", rows));
    case Stage::Limit::Kind::kBuildSide:
      plan_ = withSideStreamed(plan_, running_);
      return startMeasuring(
          fmt::format("A build side was stopped at {} rows, more than the other side's tables have", rows));
    case Stage::Limit::Kind::kGrouping:
      return startMeasuring(
          fmt::format("An early aggregation was stopped as its first {} rows hardly repeated a key", rows));
  }
}

PlanPtr sketchPlan(const PlanPtr& plan, const OptimizerSettings& settings) {
  if (!settings.dynamicFiltering) return plan;
  return sketchRuntimeFilters(plan, [](const Plan& side) { return dropsRows(side, {}); }, settings);
}

}  // namespace rubato
