#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// The input that an aggregation takes: its keys first, then what its calls read.
Layout aggregationLayout(const Aggregate& aggregate);

// `aggregate` outlives the operator.
OperatorPtr makeAggregation(const Aggregate& aggregate, QueryContext& query, BatchOperator& next);

}  // namespace rubato
