#include "engine/plan_runner.h"

#include <chrono>

#include "exec/executor.h"
#include "optimizer/dependent_keys.h"
#include "optimizer/stages.h"
#include "plan/explain.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

// Told of each stage when it has run. The last one has the number 0.
using StageObserver = FunctionRef<void(uint32_t number, const Plan& stage)>;

void runStages(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
               RowCounts* counts, FunctionRef<void(const Batch&)> emit, StageObserver finished) {
  const MemoryScope scope(query.memory());
  StagePlanner planner(std::move(plan), settings);
  for (uint32_t number = 1;; ++number) {
    query.checkCancelled();
    const PlanPtr stage = planner.nextStage();
    const PlanPtr refined = settings.adaptiveExecution ? fetchDependentKeysLate(stage, ids, settings) : stage;
    if (stage == planner.remaining()) {
      streamStage(*refined, query, counts, emit);
      return finished(0, *refined);
    }
    planner.complete(stage, std::make_shared<StageResult>(number, collectStage(*refined, query, counts)));
    finished(number, *refined);
  }
}

}  // namespace

void runPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
             FunctionRef<void(const Batch&)> emit) {
  runStages(std::move(plan), ids, settings, query, nullptr, emit,
            [](uint32_t /*number*/, const Plan& /*stage*/) {});
}

std::string describePlan(const PlanPtr& plan, const PlanIds& ids, const OptimizerSettings& settings) {
  const PlanPtr sketch = StagePlanner(plan, settings).sketch();
  Estimator estimator(settings);
  return explainPlan(*sketch, ids, [&](const Plan& node) {
    // `sketch` keeps the node alive.
    return fmt::format("~{:.0f} rows", estimator.rows(PlanPtr(sketch, &node)));
  });
}

std::string analyzePlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query) {
  using Clock = std::chrono::steady_clock;
  std::string text;
  RowCounts counts;
  Clock::time_point start = Clock::now();
  const auto describe = [&](uint32_t number, const Plan& stage) {
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    text += fmt::format("{}: {:.1f} ms\n", number > 0 ? fmt::format("Stage {}", number) : "Last stage",
                        time.count());
    text += explainPlan(stage, ids, [&](const Plan& node) {
      const auto* leaf = node.as<Materialized>();
      return fmt::format("{} rows", leaf ? leaf->result->rows() : counts[&node].load());
    });
    text += '\n';
    counts.clear();
    start = Clock::now();
  };
  runStages(std::move(plan), ids, settings, query, &counts, [](const Batch& /*batch*/) {}, describe);
  constexpr double kMegabyte = 1 << 20;
  return text + fmt::format("Scanned {} rows and read {:.1f} MB; peak memory {:.1f} MB\n",
                            query.progress().scannedRows.load(), query.progress().readBytes / kMegabyte,
                            query.memory()->peak() / kMegabyte);
}

}  // namespace rubato
