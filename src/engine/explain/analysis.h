#pragma once

#include <map>

#include "engine/explain/node_describer.h"
#include "engine/stage_report.h"

namespace rubato::explain {

// Turns the stages of a running statement into fragments, numbered in the order in which they ran. The last
// is fragment 0.
class Analysis final : public StageObserver {
 public:
  // The destination is read when the last stage has run.
  Analysis(const PlanIds& ids, const Destination& destination);

  bool detailed() const override { return true; }
  void finished(const StageReport& stage) override;

  ShownPlan conclude(QueryContext& query) &&;

 private:
  Node nodeOf(const PlanPtr& plan, const StageReport& stage);

  NodeDescriber describer_;
  const Destination& destination_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ShownPlan shown_;
  std::map<uint32_t, size_t> fragmentOfStage_;
};

}  // namespace rubato::explain
