#pragma once

#include "optimizer/rule.h"

namespace rubato {

// A key that a filter has fixed to one value tells no rows apart: GROUP BY y, k => GROUP BY k where y = 2000.
// Likewise an equality of a join whose two sides are fixed to the same value. See Rule.
PlanPtr removeConstantKeys(const PlanPtr& plan, RuleContext& context);

}  // namespace rubato
