#pragma once

#include <string>

#include "base/query_context.h"
#include "optimizer/optimizer.h"

namespace rubato {

// The text of EXPLAIN for an optimized plan: with estimates, and the runtime filters that it would use.
std::string describePlan(const PlanPtr& plan, const PlanIds& ids, const OptimizerSettings& settings);

// The text of EXPLAIN ANALYZE: runs the plan, and shows each stage with its true size and time.
std::string analyzePlan(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings, QueryContext& query);

}  // namespace rubato
