#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// Emits at most kBatchRows rows at a time, however long a collection is.
OperatorPtr makeUnnesting(const Unnest& unnest, const Layout& input, const Layout& output,
                          QueryContext& query, BatchOperator& next);

}  // namespace rubato
