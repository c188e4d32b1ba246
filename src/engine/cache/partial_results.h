#pragma once

#include "engine/cache/result_cache.h"
#include "engine/statement_context.h"

namespace rubato::cache {

struct PartialPlan {
  // Normalized, with the same outputs. Null if the query is to run as it is.
  PlanPtr plan;
  bool reusesRows = false;
};

// For a query that aggregates by a partition column, or can be made to: takes the aggregated rows of each
// value of that column from the cache, computes and keeps those of the others, and returns what remains to be
// done with them. `scope` is what all the statement's keys have in common.
PartialPlan withPartialResults(const PlanPtr& normalized, EntryKey scope, StatementContext& context);

}  // namespace rubato::cache
