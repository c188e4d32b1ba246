#include "engine/explain/analysis.h"

#include "plan/stage_result.h"

namespace rubato::explain {
namespace {

std::optional<Measurement> measurementOf(const Plan& plan, const StageProfile& profile) {
  const NodeProfile* own = profile.find(plan);
  if (!own) return std::nullopt;
  int64_t nanos = own->nanosWithInputs;
  for (const PlanPtr& input : plan.inputs()) {
    if (const NodeProfile* below = profile.find(*input)) nanos -= below->nanosWithInputs;
  }
  Measurement actual{own->rows, own->complete, std::max<int64_t>(nanos, 0), own->peakBytes};
  if (own->reader && (own->reader->files > 0 || own->reader->readBytes > 0)) actual.reader = own->reader;
  return actual;
}

}  // namespace

Analysis::Analysis(const PlanIds& ids, const Destination& destination)
    : describer_(ids), destination_(destination) {
  // What remains if no stage runs, as for CREATE TABLE ... WITH NO DATA.
  shown_.fragments.push_back({{.name = "Output"}});
}

void Analysis::finished(const StageReport& stage) {
  describer_.nameScannedColumns(*stage.plan);
  Fragment fragment{nodeOf(stage.plan, stage),
                    FragmentRun{stage.elapsed.count(), stage.stoppedEarly, stage.replans}};
  if (stage.number == 0 && !stage.stoppedEarly) {
    fragment.root = describer_.delivered(*stage.plan, std::move(fragment.root), destination_);
    shown_.fragments[0] = std::move(fragment);
    return;
  }
  fragmentOfStage_[stage.number] = shown_.fragments.size();
  shown_.fragments.push_back(std::move(fragment));
}

ShownPlan Analysis::conclude(QueryContext& query) && {
  int64_t inStages = 0;
  for (const Fragment& fragment : shown_.fragments) inStages += fragment.run ? fragment.run->nanos : 0;
  const std::chrono::nanoseconds total = std::chrono::steady_clock::now() - start_;
  shown_.run = {total.count() - inStages, inStages, query.progress().scannedRows, query.progress().readBytes,
                query.memory()->peak()};
  return std::move(shown_);
}

Node Analysis::nodeOf(const PlanPtr& plan, const StageReport& stage) {
  const auto* leaf = plan->as<Materialized>();
  const auto source = leaf ? fragmentOfStage_.find(leaf->result->stage()) : fragmentOfStage_.end();
  Node node = source == fragmentOfStage_.end() ? describer_.describe(*plan)
                                               : describer_.remoteSource(*plan, source->second);
  node.actual = measurementOf(*plan, stage.profile);
  if (leaf && !node.actual) node.actual = {.rows = static_cast<int64_t>(leaf->result->rows())};
  const auto rowsOf = [&](const PlanPtr& part) {
    const auto found = stage.estimates.find(part.get());
    return found == stage.estimates.end() ? 0 : found->second;
  };
  if (!leaf && stage.estimates.contains(plan.get())) node.estimate = estimateOf(*plan, rowsOf, rowsOf(plan));
  for (const PlanPtr& input : plan->inputs()) node.children.push_back(nodeOf(input, stage));
  return node;
}

}  // namespace rubato::explain
