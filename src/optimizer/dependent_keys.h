#pragma once

#include "optimizer/optimizer.h"

namespace rubato {

// For a stage about to run. In GROUP BY id, name, address, where a join's finished right side proves that
// id determines the others, groups by id alone and joins the groups to that side again.
PlanPtr fetchDependentKeysLate(const PlanPtr& stage, PlanIds& ids, const OptimizerSettings& settings);

}  // namespace rubato
