#pragma once

#include "base/function_ref.h"
#include "base/query_context.h"
#include "engine/stage_report.h"
#include "optimizer/optimizer.h"
#include "vector/batch.h"

namespace rubato {

// Runs an optimized plan stage by stage. `emit` gets the result's rows, loaded, never empty and in the
// plan's order. It is called by one thread at a time, not always the same one, and it may block.
void runPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
             FunctionRef<void(const Batch&)> emit, StageObserver* observer = nullptr);

// The same for a table's writers: all workers call `feed` at once, each under its own number.
void feedPlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query,
              FunctionRef<void(size_t worker, const Batch&)> feed, StageObserver* observer = nullptr);

}  // namespace rubato
