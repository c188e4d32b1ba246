#pragma once

#include "plan/plan.h"

namespace rubato {

// Every node, parents first. That includes the plans behind temporary tables and pushed-down subplans; those,
// and the input of a Shared, come once.
void forEachPlanNode(const Plan& plan, FunctionRef<void(const Plan&)> visit);

// Whether a scan reads a table of some catalog, and not what another plan computes.
bool readsStoredTable(const Scan& scan);

}  // namespace rubato
