#include "engine/explain_plan.h"

#include "engine/plan_runner.h"
#include "optimizer/estimates.h"
#include "optimizer/stages.h"
#include "plan/explain.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

class StagePrinter final : public StageObserver {
 public:
  explicit StagePrinter(const PlanIds& ids) : ids_(ids) {}

  void finished(const StageReport& stage) override {
    const std::chrono::duration<double, std::milli> time = stage.elapsed;
    for (const std::string& reason : stage.replans) text += fmt::format("Re-planned: {}\n", reason);
    text +=
        fmt::format("{}: {:.1f} ms\n",
                    stage.number > 0 ? fmt::format("Stage {}", stage.number) : "Last stage", time.count());
    text += explainPlan(*stage.plan, ids_, [&](const Plan& node) {
      if (const auto* leaf = node.as<Materialized>()) return fmt::format("{} rows", leaf->result->rows());
      const NodeProfile* profile = stage.profile.find(node);
      return fmt::format("{} rows", profile ? profile->rows.load() : 0);
    });
    text += '\n';
  }

  std::string text;

 private:
  const PlanIds& ids_;
};

}  // namespace

std::string describePlan(const PlanPtr& plan, const PlanIds& ids, const OptimizerSettings& settings) {
  const PlanPtr sketch = sketchPlan(plan, settings);
  Estimator estimator(settings);
  return explainPlan(*sketch, ids, [&](const Plan& node) {
    // `sketch` keeps the node alive.
    return fmt::format("~{:.0f} rows", estimator.rows(PlanPtr(sketch, &node)));
  });
}

std::string analyzePlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query) {
  StagePrinter printer(ids);
  runPlan(std::move(plan), ids, settings, query, [](const Batch& /*batch*/) {}, &printer);
  constexpr double kMegabyte = 1 << 20;
  return printer.text + fmt::format("Scanned {} rows and read {:.1f} MB; peak memory {:.1f} MB\n",
                                    query.progress().scannedRows.load(),
                                    query.progress().readBytes / kMegabyte,
                                    query.memory()->peak() / kMegabyte);
}

}  // namespace rubato
