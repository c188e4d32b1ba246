#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "exec/profile.h"
#include "plan/plan.h"

namespace rubato {

// The input that an aggregation takes: its keys first, then what its calls read.
Layout aggregationLayout(const Aggregate& aggregate);

// `aggregate` outlives the operator.
// `watcher` may be null.
OperatorPtr makeAggregation(const Aggregate& aggregate, RowWatcher* watcher, QueryContext& query,
                            BatchOperator& next);

}  // namespace rubato
