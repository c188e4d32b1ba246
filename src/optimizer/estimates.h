#pragma once

#include <memory>

#include "optimizer/optimizer.h"

namespace rubato {

class EstimateErrors;
struct Statistics;

// Guesses the sizes of plans from the tables' footers, samples and history, and remembers its guesses. A
// Materialized leaf counts with its exact size.
class Estimator {
 public:
  explicit Estimator(const OptimizerSettings& settings);
  ~Estimator();

  double rows(const PlanPtr& plan);
  // The distinct combinations of some of the plan's output columns.
  double distinctValues(const PlanPtr& plan, std::span<const Column> columns);
  // What other estimates are made from, and so without the errors of estimateErrorSeed. Good for as long as
  // the estimator lives.
  const Statistics& statistics(const PlanPtr& plan);
  // Null unless the settings ask for errors.
  EstimateErrors* errors() const { return errors_.get(); }

 private:
  class Memo;
  std::unique_ptr<Memo> memo_;
  std::unique_ptr<EstimateErrors> errors_;
};

}  // namespace rubato
