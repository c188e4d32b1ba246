// The costly parts of a plan, hashed so that a log shows which of them many statements compute.
#include <set>

#include "analysis/analyses.h"
#include "analysis/guesses.h"
#include "analysis/subject.h"
#include "optimizer/facts/plan_walk.h"
#include "optimizer/plan_tools.h"
#include "plan/canonical/fingerprint.h"

namespace rubato::analysis {
namespace {

// Each is hashed on its own, so only the highest are.
constexpr size_t kMaxSubplans = 64;

bool isInnerJoin(const Plan& plan) { return plan.as<Join>() && plan.as<Join>()->kind == JoinKind::kInner; }

Subplan describe(const PlanPtr& plan) {
  std::set<std::string> tables;
  forEachPlanNode(*plan, [&](const Plan& node) {
    const auto* scan = node.as<Scan>();
    if (scan && readsStoredTable(*scan)) tables.insert(displayName(scan->table->name()));
  });
  return {fingerprintOf(*selected(plan, {})).hash, plan, {tables.begin(), tables.end()}};
}

// Inner joins count as a whole, as their order is only the written one.
void collect(const PlanPtr& plan, bool withinJoins, std::vector<Subplan>& found) {
  if (found.size() == kMaxSubplans) return;
  const bool costly = plan->as<Join>() || plan->as<Aggregate>() || plan->as<Window>();
  if (costly && !(withinJoins && isInnerJoin(*plan))) {
    Subplan subplan = describe(plan);
    if (subplan.tables.empty()) return;
    found.push_back(std::move(subplan));
  }
  withinJoins = isInnerJoin(*plan) || (withinJoins && (plan->as<Project>() || plan->as<Filter>()));
  for (const PlanPtr& input : plan->inputs()) collect(input, withinJoins, found);
}

void find(Subject& subject, Result& result) {
  if (subject.work.plan) collect(subject.normalized(), false, result.subplans);
}

void write(const Result& result, uint32_t /*asked*/, JsonOut& json) {
  json.objects("subplans", result.subplans, [&](const Subplan& subplan) {
    json.text("hash", subplan.hash.toString());
    json.text("operation", subplan.plan->as<Join>()     ? "join"
                           : subplan.plan->as<Window>() ? "window"
                                                        : "aggregation");
    json.texts("tables", subplan.tables);
  });
}

}  // namespace

const Analysis kSubplansAnalysis{"subplans", kSubplans, find, write};

}  // namespace rubato::analysis
