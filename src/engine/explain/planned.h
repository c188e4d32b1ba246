#pragma once

#include "engine/explain/node_describer.h"
#include "optimizer/optimizer.h"

namespace rubato {
class StatementHistory;
}

namespace rubato::explain {

// An optimized plan that has not run, with estimates and the runtime filters that it can expect. If it is
// `distributed`, each stage is a fragment. `history` may be null.
ShownPlan showPlanned(const PlanPtr& plan, const Destination& destination, bool distributed,
                      const PlanIds& ids, const OptimizerSettings& settings, StatementHistory* history);

}  // namespace rubato::explain
