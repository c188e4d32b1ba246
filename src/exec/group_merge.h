#pragma once

#include "exec/group_table.h"
#include "exec/operator.h"

namespace rubato {

// What the workers of an aggregation leave, none of it sealed but the runs.
struct PartialGroups {
  // A key occurs once in each at most.
  std::vector<GroupTablePtr> tables;
  // From GroupTable::groupRuns: a key may recur anywhere, but few are expected to.
  std::vector<GroupTablePtr> runs;
};

// Combines the states of equal keys, and pushes each group once.
void mergeGroups(PartialGroups partial, const Aggregate& aggregate, QueryContext& query, BatchOperator& next);

}  // namespace rubato
