#pragma once

#include "optimizer/joins/join_trees.h"

namespace rubato {

struct JoinSearchResult {
  const JoinTree* tree = nullptr;
  // Whether every bushy tree without a cross join was weighed.
  bool exhaustive = false;
};

// A cheap tree of all relations. The dearer the query looks, the longer the search may take.
JoinSearchResult searchJoinTrees(JoinTrees& trees);

}  // namespace rubato
