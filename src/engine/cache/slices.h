#pragma once

#include <map>

#include "engine/cache/table_versions.h"
#include "optimizer/facts/view_candidate.h"

// A slice is the rows of a view candidate's top node that have one value of its key.
namespace rubato::cache {

// The same for equal values, whatever the lengths of their types.
PlanHash sliceIdOf(const Value& key);

struct Slice {
  Value key;
  // Of the partitions with that key that each scan reads, and of all the tables without partitions.
  FilesVersion version;
};

struct Slicing {
  // Of the top node without its conditions on the key alone, which only choose among slices. So the last
  // seven days share six with those of the day before.
  PlanHash hash;
  // By id.
  std::map<PlanHash, Slice> slices;
};

// Lists the partitions that the scans select. Nothing if there are none or too many, or if the key is unfit.
std::optional<Slicing> slicingOf(const ViewCandidate& candidate);

// The top node without the rows of these slices, reading none of their partitions.
PlanPtr withoutSlices(const ViewCandidate& candidate, std::span<const Value> keys);

}  // namespace rubato::cache
