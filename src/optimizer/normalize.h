#pragma once

#include "optimizer/optimizer.h"
#include "plan/plan.h"

namespace rubato {

// A bound plan after the rules that depend on no statistics, history or session property: the form to take a
// fingerprint of. It has the same output columns in the same order.
PlanPtr normalizedPlan(PlanPtr plan, PlanIds& ids);

// As optimize(), for a plan that normalizedPlan gave.
PlanPtr optimizeNormalized(const PlanPtr& plan, PlanIds& ids, const OptimizerSettings& settings);

}  // namespace rubato
