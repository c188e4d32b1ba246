#pragma once

#include <map>
#include <set>

#include "optimizer/adaptive/join_region.h"
#include "optimizer/adaptive/key_sketch.h"
#include "optimizer/optimizer.h"
#include "vector/batch.h"

namespace rubato {

// Plans inner joins from the statement's own rows, once estimates have proved worthless. Each relation is
// run first; of a large one the first rows serve as a sample. Then the smallest join is run, its result
// grouped if an aggregation above allows it, and so on.
class MeasuredJoins {
 public:
  MeasuredJoins(PlanIds& ids, const OptimizerSettings& settings) : ids_(ids), settings_(settings) {}

  // The relations that must run before the joins that start at this node can be ordered.
  std::vector<PlanPtr> unmeasured(const PlanPtr& plan) const;
  // `rows` is what the whole relation would have.
  void addSample(const PlanPtr& relation, Batch sample, double rows);

  struct Step {
    PlanPtr plan;
    // A part of it that should run next, or null.
    PlanPtr stage;
    bool groups = false;
  };
  Step advance(const PlanPtr& plan);

 private:
  struct Sample {
    Columns columns;
    Batch data;
    double rows = 0;
  };

  struct Outlook {
    // A join of finished stages that is small enough to store, or null.
    PlanPtr nextJoin;
    bool nextJoinExpands = false;
    // Of the relations in whose trees some join expands.
    ColumnSet expandingColumns;
  };

  const Sample* sampleOf(const Plan& relation) const;
  bool isMeasured(const Plan& relation) const;
  std::vector<PlanPtr> unmeasuredIn(const JoinRegion& region) const;
  const KeySketch& sketchOf(const Plan& relation, const Columns& keys);
  bool repeatsKeys(const Plan& relation, const Columns& keys);
  JoinRegion::Sizes measure(const JoinRegion& region);
  PlanPtr groupOne(const PlanPtr& plan, InputRewriter& inputs, const ColumnSet& expanding, PlanPtr& stage);
  PlanPtr arrange(const PlanPtr& plan, InputRewriter& inputs, Outlook& outlook);

  PlanIds& ids_;
  const OptimizerSettings& settings_;
  std::vector<Sample> samples_;
  // By the number of the stage, 0 for a sample, and the ids of the keys.
  std::map<std::vector<uint32_t>, KeySketch> sketches_;
  // The rows and the first key of each stage that was grouped.
  std::set<std::pair<uint64_t, ColumnId>> grouped_;
};

}  // namespace rubato
