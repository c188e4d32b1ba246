#include "optimizer/facts/plan_walk.h"

#include <unordered_set>

namespace rubato {
namespace {

struct PlanWalk {
  FunctionRef<void(const Plan&)> visit;
  std::unordered_set<uint32_t> sharedSeen;
  std::unordered_set<const Table*> tablesSeen;

  void from(const Plan& plan) {
    visit(plan);
    if (const auto* shared = plan.as<Shared>(); shared && !sharedSeen.insert(shared->id).second) return;
    const auto* scan = plan.as<Scan>();
    if (scan && !readsStoredTable(*scan) && tablesSeen.insert(scan->table.get()).second) {
      if (const PlanPtr pushed = scan->table->pushedPlan()) from(*pushed);
      for (const PlanPtr& part : scan->table->definingPlans()) from(*part);
    }
    for (const PlanPtr& input : plan.inputs()) from(*input);
  }
};

}  // namespace

void forEachPlanNode(const Plan& plan, FunctionRef<void(const Plan&)> visit) { PlanWalk{visit}.from(plan); }

bool readsStoredTable(const Scan& scan) { return !scan.table->isTemporary() && !scan.table->pushedPlan(); }

}  // namespace rubato
