#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "expr/expr.h"
#include "vector/batch.h"

namespace rubato {

class NodeGraph;

// Computes expressions over batches, sharing their common parts and what it has worked out on
// dictionaries. One thread uses it at a time.
class Evaluator {
 public:
  // `layout` names the columns of the batches to come.
  Evaluator(std::span<const ExprPtr> expressions, std::span<const Column> layout);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // A vector for each expression, in any encoding but lazy. Throws the first row's error.
  std::vector<VectorPtr> evaluate(const Batch& batch);
  // The same, but long decimals may come back narrow.
  std::vector<VectorPtr> evaluateNarrow(const Batch& batch);
  // For the first expression of a batch with rows. Failed rows go into `errors`, which starts empty.
  VectorPtr evaluateDeferringErrors(const Batch& batch, RowErrors& errors);

 private:
  std::unique_ptr<NodeGraph> graph_;
};

// The value of an expression without columns. Throws its error.
Value evaluateConstant(const ExprPtr& expr);

}  // namespace rubato
