#include "optimizer/adaptive/plan_bounds.h"

#include "plan/stage_result.h"

namespace rubato {
namespace {

std::optional<double> leafRows(const Plan& plan) {
  if (const auto* scan = plan.as<Scan>()) return scan->table->estimateRows();
  if (const auto* leaf = plan.as<Materialized>()) return static_cast<double>(leaf->result->rows());
  if (const auto* values = plan.as<Values>()) return static_cast<double>(values->rows.size());
  return std::nullopt;
}

// Visits the input of each Shared once.
class InputCounter {
 public:
  explicit InputCounter(bool addsAll) : addsAll_(addsAll) {}

  double count(const Plan& plan) {
    if (const std::optional<double> rows = leafRows(plan)) return *rows;
    const auto* shared = plan.as<Shared>();
    if (shared && shared_.contains(shared->id)) return shared_[shared->id];
    double rows = 0;
    for (const PlanPtr& input : plan.inputs()) {
      rows = addsAll_ || plan.as<UnionAll>() ? rows + count(*input) : std::max(rows, count(*input));
    }
    if (shared) shared_[shared->id] = rows;
    return rows;
  }

 private:
  bool addsAll_;
  std::unordered_map<uint32_t, double> shared_;
};

bool passesRowsOn(const Plan& plan) {
  const auto* join = plan.as<Join>();
  if (join) return join->kind != JoinKind::kRightSemi && join->kind != JoinKind::kRightAnti;
  return plan.as<Project>() || plan.as<Filter>();
}

}  // namespace

double largestInput(const Plan& plan) { return InputCounter(false).count(plan); }
double allInputs(const Plan& plan) { return InputCounter(true).count(plan); }

const Plan& pipelineSource(const Plan& plan) {
  const Plan* source = &plan;
  while (passesRowsOn(*source)) source = source->input().get();
  return *source;
}

bool streamsFromTables(const Plan& plan) {
  const Plan& source = pipelineSource(plan);
  const auto streams = [](const PlanPtr& input) { return streamsFromTables(*input); };
  return source.as<Scan>() || (source.as<UnionAll>() && std::ranges::all_of(source.inputs(), streams));
}

}  // namespace rubato
