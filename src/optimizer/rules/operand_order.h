#pragma once

#include "optimizer/plan_tools.h"

// One order for operands that may come in any: columns by name, then computations, then literals. It is the
// same for every copy of a subquery, whatever ids its columns have.
namespace rubato {

// 6 * a => a * 6, b > a => a < b, x IN (2, 1, 2) => x IN (1, 2), b AND a => a AND b. Null if all is in order.
ExprPtr orderOperands(const ExprPtr& expr, const PlanIds& ids);

// Sorts the terms of an AND or OR, or the items of a list, and drops repeats. Returns whether that changed
// them, which it never does if one is not deterministic.
bool orderTerms(Exprs& terms, const PlanIds& ids);

}  // namespace rubato
