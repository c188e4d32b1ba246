#pragma once

#include <limits>

#include "optimizer/column_set.h"
#include "plan/plan.h"

// What can be proved about a plan's rows. Unlike estimates, answers may depend on these.
namespace rubato {

inline constexpr int64_t kUnboundedRows = std::numeric_limits<int64_t>::max();

// a + b, at most kUnboundedRows.
int64_t addRows(int64_t a, int64_t b);
int64_t maxRows(const Plan& plan);
bool hasExactlyOneRow(const Plan& plan);
// Whether no two rows agree on all of these columns.
bool isUniqueOn(const Plan& plan, const ColumnSet& columns);
// Whether no left row of this join matches two right rows.
bool matchesAtMostOnce(const Plan& join);

}  // namespace rubato
