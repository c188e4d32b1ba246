#include "expr/evaluator.h"

#include "expr/frame.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {

Evaluator::Evaluator(std::span<const ExprPtr> expressions, std::span<const Column> layout)
    : graph_(std::make_unique<NodeGraph>(expressions, layout)) {}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

std::vector<VectorPtr> Evaluator::evaluate(const Batch& batch) {
  std::vector<VectorPtr> vectors = evaluateNarrow(batch);
  for (VectorPtr& vector : vectors) vector = widen(vector);
  return vectors;
}

std::vector<VectorPtr> Evaluator::evaluateNarrow(const Batch& batch) {
  std::vector<VectorPtr> vectors;
  vectors.reserve(graph_->roots().size());
  Frame frame(batch);
  for (Node* root : graph_->roots()) {
    Outcome outcome =
        batch.rows() > 0 ? frame.evaluate(*root) : Outcome{VectorBuilder(root->expr->type).finish()};
    if (outcome.errors) outcome.errors->throwFirst();
    vectors.push_back(std::move(outcome.vector));
  }
  return vectors;
}

VectorPtr Evaluator::evaluateDeferringErrors(const Batch& batch, RowErrors& errors) {
  const Outcome outcome = Frame(batch).evaluate(*graph_->roots().front());
  if (outcome.errors) errors = *outcome.errors;
  return widen(outcome.vector);
}

Value evaluateConstant(const ExprPtr& expr) {
  if (expr->is(ExprKind::kLiteral)) return expr->value;
  return Evaluator({&expr, 1}, {}).evaluate(Batch({}, 1)).front()->valueAt(0);
}

}  // namespace rubato
