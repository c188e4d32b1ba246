#include "engine/history_recorder.h"

#include "learn/statement_history.h"

namespace rubato {

void HistoryRecorder::finished(const StageReport& stage) {
  if (next_) next_->finished(stage);
  if (!history_) return;
  const double seconds = std::chrono::duration<double>(stage.elapsed).count();
  const auto countOf = [&](const Plan& node) -> std::optional<NodeCount> {
    const NodeProfile* profile = stage.profile.find(node);
    return profile ? std::optional(NodeCount{profile->rows, profile->complete}) : std::nullopt;
  };
  if (!history_->record(stage.plan, seconds, countOf) || stage.stoppedEarly) return;
  const PlanPtr& planned = stage.planned ? stage.planned : stage.plan;
  if (planned != stage.plan) {
    // The rewritten stage has the same rows, and the planned one is what later statements will ask about.
    const Plan* top = planned.get();
    while (top->as<Project>()) top = top->input().get();
    history_->record(planned, seconds,
                     [&](const Plan& node) { return &node == top ? countOf(*stage.plan) : std::nullopt; });
  }
  if (stage.result) history_->noteResult(planned, *stage.result, seconds);
}

}  // namespace rubato
