#pragma once

#include <string>

#include "base/function_ref.h"
#include "base/query_context.h"
#include "optimizer/optimizer.h"
#include "vector/batch.h"

namespace rubato {

// Runs an optimized plan stage by stage. `emit` gets the result's rows, loaded, never empty and in the
// plan's order. It is called by one thread at a time, not always the same one, and it may block.
void runPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
             FunctionRef<void(const Batch&)> emit);

// The text of EXPLAIN for an optimized plan: with estimates, and the runtime filters that it would use.
std::string describePlan(const PlanPtr& plan, const PlanIds& ids, const OptimizerSettings& settings);

// The text of EXPLAIN ANALYZE: runs the plan, and shows each stage with its true size and time.
std::string analyzePlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query);

}  // namespace rubato
