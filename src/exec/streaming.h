#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

// The operators that keep no rows. `input` is the layout of the batches that each is given.
namespace rubato {

OperatorPtr makeFilter(const ExprPtr& predicate, const Layout& input, const Layout& output,
                       QueryContext& query, BatchOperator& next);
// Passes each batch on once for each list of expressions.
OperatorPtr makeProjection(std::vector<std::vector<ExprPtr>> projections, const Layout& input,
                           QueryContext& query, BatchOperator& next);
OperatorPtr makeLimit(const Limit& limit, BatchOperator& next);
// Keeps only some columns.
OperatorPtr makeSelection(std::vector<size_t> columns, BatchOperator& next);

}  // namespace rubato
