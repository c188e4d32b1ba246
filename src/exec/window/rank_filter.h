#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// Drops, as they stream by, most of the rows that rank after the window's maxRank. Null if it has none.
OperatorPtr makeRankFilter(const Window& window, const Layout& input, QueryContext& query,
                           BatchOperator& next);

}  // namespace rubato
