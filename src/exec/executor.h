#pragma once

#include <atomic>
#include <map>

#include "base/function_ref.h"
#include "base/query_context.h"
#include "plan/plan.h"
#include "vector/batch.h"

// Runs one stage: a plan in which the right side of every join is Materialized, and nothing is Shared.
namespace rubato {

// The rows that each node produced.
using RowCounts = std::map<const Plan*, std::atomic<int64_t>>;

// All of the stage's rows as one batch. `counts` may be null.
Batch collectStage(const Plan& stage, QueryContext& query, RowCounts* counts);

// Gives the stage's rows to `emit`, loaded and in order, from one thread at a time.
void streamStage(const Plan& stage, QueryContext& query, RowCounts* counts,
                 FunctionRef<void(const Batch&)> emit);

}  // namespace rubato
