#pragma once

#include "function/aggregate_function.h"

// The loops that add rows to their groups.
namespace rubato {

void countByGroup(const GroupIds& groups, int64_t* counts);
void sumByGroup(const GroupIds& groups, const double* values, double* sums);
// Writes this batch's sum for each of a few groups. False if the values are so large that one may overflow.
bool sumFewGroups(const GroupIds& groups, const int64_t* values, int64_t* batchSums);

}  // namespace rubato
