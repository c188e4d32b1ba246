#pragma once

#include "optimizer/plan_tools.h"

// An average cannot be computed from the averages of parts of its rows, but from their sums and counts.
namespace rubato {

// Whether the call is decomposable, or is an average that withoutAverages replaces by calls that are.
bool runsInTwoSteps(const AggregateCall& call);

// An Aggregate with a sum and a count for each such average, under a Project that divides them. Null if it
// has none.
PlanPtr withoutAverages(const PlanPtr& plan, PlanIds& ids);

}  // namespace rubato
