#pragma once

#include <optional>
#include <random>
#include <vector>

#include "expr/expr.h"
#include "vector/batch.h"

namespace rubato {

using Row = std::vector<Value>;

// Seeded values, batches and expressions over a fixed layout, with two columns of each physical type.
class RandomExprs {
 public:
  explicit RandomExprs(uint32_t seed);

  static const std::vector<Column>& layout();

  uint32_t below(uint32_t bound) { return random_() % bound; }
  Row row();
  // In every encoding. Dictionaries keep their bases from batch to batch. Also gives the rows.
  Batch batch(uint32_t size, std::vector<Row>& rows);
  ExprPtr expression(const Type& type, int depth);
  // Of comparisons between the column and literals.
  ExprPtr predicateOn(const Column& column, int depth);

 private:
  Value value(const Type& type);
  VectorPtr flat(const Type& type, uint32_t size);
  VectorPtr encoded(size_t position, uint32_t size);
  ExprPtr predicate(int depth);
  ExprPtr inList(ExprPtr tested, bool literals);
  std::vector<ExprPtr> several(FunctionRef<ExprPtr()> make);

  std::mt19937 random_;
  std::vector<VectorPtr> bases_;
};

// The plainest evaluation, a row at a time. Nothing if it fails.
std::optional<Value> evaluatePlainly(const Expr& expr, const Row& row);
bool isTrue(const std::optional<Value>& value);
std::string describe(const Expr& expr);

// Runs the body on each instruction set that this processor has.
void forEachTarget(FunctionRef<void()> body);

}  // namespace rubato
