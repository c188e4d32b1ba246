#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

// These push their rows in order, from one thread.
namespace rubato {

OperatorPtr makeSorting(const Sort& sort, const Layout& input, QueryContext& query, BatchOperator& next);
// Adds the rank as a last column.
OperatorPtr makeRanking(const Window& rank, const Layout& input, QueryContext& query, BatchOperator& next);

}  // namespace rubato
