#pragma once

#include <vector>

#include "optimizer/plan_tools.h"

namespace rubato {

// A tree of inner joins in a plan that is ready to run, taken apart.
class JoinRegion {
 public:
  // Whether the node is such a join, or only selects or filters the rows of one.
  static bool startsAt(const Plan& plan);
  explicit JoinRegion(const PlanPtr& root);

  const std::vector<PlanPtr>& relations() const { return relations_; }
  // A column of each of the two relations for each key that they share, in the same order.
  std::pair<Columns, Columns> sharedKeys(size_t first, size_t second) const;

  struct Sizes {
    std::vector<double> rows;
    // For each two relations, the share of their pairs of rows that have equal keys.
    std::vector<std::vector<double>> matchingShares;
  };

  struct Arrangement {
    // With the columns of the root.
    PlanPtr plan;
    // The join within it that was chosen first: its relations, and its rows.
    PlanPtr firstJoin;
    size_t first = 0;
    size_t second = 0;
    double firstRows = 0;
    // The rows of its largest join.
    double peakRows = 0;
  };

  // Joins the two trees whose join is the smallest until one is left, building the smaller side of each.
  Arrangement arrange(const Sizes& sizes) const;

 private:
  class Builder;

  void collect(const PlanPtr& plan, std::vector<JoinKey>& keys);

  Columns outputs_;
  std::vector<PlanPtr> relations_;
  Exprs conditions_;
  // For each relation and each key, its columns that must equal that key.
  std::vector<std::vector<Columns>> keyColumns_;
};

// The stage's result behind a plan that only selects from one, or null.
const Materialized* finishedRowsOf(const Plan& plan);

}  // namespace rubato
