#pragma once

#include "optimizer/optimizer.h"

// Changes to a plan that is partly run.
namespace rubato {

// With the result in place of the stage. A join that it leaves without rows goes, and its other side with it.
PlanPtr withResult(const PlanPtr& plan, const PlanPtr& stage,
                   const std::shared_ptr<const StageResult>& result);

bool canSwapSides(const Join& join);
// Swaps the sides of each join whose right side looks much larger than its left.
PlanPtr withSmallerSidesBuilt(const PlanPtr& plan, const OptimizerSettings& settings);
// Swaps the sides of the join whose right side this is.
PlanPtr withSideStreamed(const PlanPtr& plan, const PlanPtr& side);

// Orders the joins and places the aggregations again. Defined in optimizer.cpp.
PlanPtr reoptimize(const PlanPtr& plan, PlanIds& ids, const OptimizerSettings& settings);

}  // namespace rubato
