#pragma once

#include "optimizer/facts/view_candidate.h"
#include "optimizer/optimizer.h"

namespace rubato::cache {

struct Regrouping {
  PlanPtr plan;
  // Within the plan, below nodes of one input.
  ViewCandidate candidate;
};

// For a query that aggregates one partitioned table into few groups, but not by a partition column: the same
// query with a first step that groups by one too.
std::optional<Regrouping> regroupedByPartition(const PlanPtr& normalized, PlanIds& ids,
                                               FunctionRef<OptimizerSettings()> settings);

}  // namespace rubato::cache
