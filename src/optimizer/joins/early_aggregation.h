#pragma once

#include <vector>

#include "optimizer/plan_tools.h"

// Grouping one part of the joins below an aggregation first. Rows of the part that agree in every column
// used above it meet the same other rows, so one row that knows their number can stand for them all.
namespace rubato {

struct GroupablePart {
  // From the aggregation's input down to the part, which is the last. At least one is a join.
  std::vector<PlanPtr> path;
  // What the part must be grouped by.
  Columns keys;

  const PlanPtr& plan() const { return path.back(); }
};

// Each part comes after those within it. None if `plan` is no aggregation, or its calls cannot be split.
std::vector<GroupablePart> groupableParts(const PlanPtr& plan, const PlanIds& ids);

struct EarlyAggregation {
  // In place of the aggregation, with the same columns.
  PlanPtr whole;
  // The new aggregation within it.
  PlanPtr early;
};

EarlyAggregation aggregateEarly(const PlanPtr& aggregation, const GroupablePart& part, PlanIds& ids);

std::vector<const Plan*> earlyAggregationsIn(const PlanPtr& plan, const PlanIds& ids);
// Undoes those that have not run: each row becomes a group of its own.
PlanPtr withoutEarlyAggregations(const PlanPtr& plan, const PlanIds& ids);

}  // namespace rubato
