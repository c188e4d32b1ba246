#pragma once

#include <string>

#include "base/function_ref.h"
#include "plan/plan.h"

namespace rubato {

// The plan as an indented tree, a line for each node. `remark` may add to a node's line.
std::string explainPlan(const Plan& plan, const PlanIds& ids, FunctionRef<std::string(const Plan&)> remark);

}  // namespace rubato
