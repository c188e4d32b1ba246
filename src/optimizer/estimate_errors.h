#pragma once

#include <unordered_map>

#include "plan/plan.h"

namespace rubato {

// Makes estimates wrong on purpose, to test that plans recover: each by a factor of its own from 1/1000 to
// 1000.
class EstimateErrors {
 public:
  explicit EstimateErrors(uint32_t seed) : seed_(seed) {}

  // Stands for the subplan however it is ordered, lowered or filtered at run time. That of some joined
  // relations is the sum of theirs.
  uint64_t keyOf(const PlanPtr& plan);
  double distort(double estimate, uint64_t key) const;
  // Whether the plan's size is known rather than estimated.
  static bool isExact(const Plan& plan);

 private:
  uint64_t computeKey(const Plan& plan);

  uint32_t seed_;
  std::unordered_map<PlanPtr, uint64_t> keys_;
};

}  // namespace rubato
