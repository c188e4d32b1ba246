#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// It pushes its rows in order, from one thread.
OperatorPtr makeSorting(const Sort& sort, const Layout& input, QueryContext& query, BatchOperator& next);

}  // namespace rubato
