#pragma once

#include "learn/subplan_keys.h"
#include "optimizer/plan_history.h"

namespace rubato {

// As PlanHistory::joins. The key of a subset is that of any plan that joins it.
std::unique_ptr<JoinHistory> makeJoinSubsets(SubplanKeys& keys, std::span<const JoinedRelation> relations,
                                             std::span<const ExprPtr> conjuncts);

}  // namespace rubato
