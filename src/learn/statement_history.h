#pragma once

#include "base/function_ref.h"
#include "learn/subplan_keys.h"
#include "optimizer/plan_history.h"

namespace rubato {

// How many rows a node of a stage produced.
struct NodeCount {
  int64_t rows = 0;
  // If not, it was stopped before its end.
  bool complete = false;
};

// One statement's view of history: it answers the optimizer, and takes down what the stages produce.
class StatementHistory final : public PlanHistory {
 public:
  explicit StatementHistory(History& history) : history_(history), keys_(history) {}

  double rows(const PlanPtr& plan, double estimate) override;
  std::unique_ptr<JoinHistory> joins(std::span<const JoinedRelation> relations,
                                     std::span<const ExprPtr> conjuncts) override;
  // What was seen of exactly this subplan, under the same runtime filters.
  std::optional<Observation> find(const PlanPtr& plan);

  // `countOf` gives nothing for a node that did not run. Returns whether the stage gave all of its rows.
  bool record(const PlanPtr& stage, double seconds,
              FunctionRef<std::optional<NodeCount>(const Plan&)> countOf);
  // Call it before the result enters the plan.
  void noteResult(const PlanPtr& stage, const StageResult& result, double seconds) {
    keys_.noteResult(stage, result, seconds);
  }

 private:
  History& history_;
  SubplanKeys keys_;
};

}  // namespace rubato
