#pragma once

#include "plan/plan.h"

namespace rubato {

struct OptimizerSettings {
  // Filters go into scans that accept them.
  bool pushdownFilters = true;
  // Finished stages filter the scans that they will be joined with.
  bool dynamicFiltering = true;
};

// The plan to run for a bound plan. It has the same output columns in the same order, no correlated
// join and no DISTINCT aggregate call.
PlanPtr optimize(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings);

}  // namespace rubato
