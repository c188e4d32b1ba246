#pragma once

#include <optional>
#include <vector>

#include "plan/plan.h"

namespace rubato {

// A query that aggregates by one partition column throughout: the rows of `top` whose `key` is some value
// depend only on the partitions with that value, and on tables without partitions. So they can be computed
// and kept value by value. A row's key is NULL only if its partitions' is.
struct ViewCandidate {
  struct SlicedScan {
    // A Scan.
    PlanPtr scan;
    // The partition column that `key` comes from or is joined with.
    ScanColumn column;
  };

  // The highest Aggregate, or a join or union above several. Every node above it has one input.
  PlanPtr top;
  // An output of `top`.
  Column key;
  // Every scan of a partitioned table in the plan; at least one.
  std::vector<SlicedScan> scans;

  // As the first scan's table calls it.
  const std::string& columnName() const;
};

// Of several columns that would do, it takes the one that comes first in its table.
std::optional<ViewCandidate> findViewCandidate(const PlanPtr& normalized);

}  // namespace rubato
