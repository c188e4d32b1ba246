#pragma once

#include <memory>

#include "optimizer/optimizer.h"

namespace rubato {

struct Statistics;

// Guesses the sizes of plans from the tables' footers, and remembers its guesses. A Materialized leaf
// counts with its exact size.
class Estimator {
 public:
  explicit Estimator(const OptimizerSettings& settings);
  ~Estimator();

  double rows(const PlanPtr& plan);
  // The distinct combinations of some of the plan's output columns.
  double distinctValues(const PlanPtr& plan, std::span<const Column> columns);
  // Good for as long as the estimator lives.
  const Statistics& statistics(const PlanPtr& plan);

 private:
  class Memo;
  std::unique_ptr<Memo> memo_;
};

}  // namespace rubato
