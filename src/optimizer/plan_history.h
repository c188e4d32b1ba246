#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "plan/plan.h"

// What earlier statements saw of the subplans that this one holds. The engine supplies it through
// OptimizerSettings. Each `rows` takes an estimate and corrects it: to the observed size, up to an observed
// lower bound, or not at all.
namespace rubato {

// An input of a tree of joins.
struct JoinedRelation {
  PlanPtr plan;
  // Set for the right side of a left, semi, anti or mark join.
  const Join* attachment = nullptr;
};

// The sizes of the subsets of some joined relations, whatever the order in which they were joined.
class JoinHistory {
 public:
  static constexpr size_t kMaxRelations = 64;

  virtual ~JoinHistory() = default;

  // Bit i stands for relation i. Every conjunct that those relations can test counts as tested, as do the
  // equalities that follow from others. A call takes about 0.1 microseconds.
  virtual double rows(uint64_t subset, double estimate) const = 0;
};

class PlanHistory {
 public:
  virtual ~PlanHistory() = default;

  virtual double rows(const PlanPtr& plan, double estimate) = 0;
  // `conjuncts` are all those of the inner joins and the filters between them, equalities too; one on a
  // single relation that is not attached must be in that relation's plan. Null if nothing is known of these
  // tables, or there are too many relations.
  virtual std::unique_ptr<JoinHistory> joins(std::span<const JoinedRelation> relations,
                                             std::span<const ExprPtr> conjuncts) = 0;
};

}  // namespace rubato
