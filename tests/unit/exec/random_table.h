#pragma once

#include <random>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace rubato {

using Row = std::vector<Value>;

// Each leads joins, grouping and sorting down another path.
enum class Shape : uint8_t {
  kDense,
  kSparse,
  kScattered,
  kAscending,
  kCycling,
  kText,
  kDouble,
  kLongDecimal
};
inline constexpr Shape kShapes[] = {Shape::kDense,   Shape::kSparse, Shape::kScattered, Shape::kAscending,
                                    Shape::kCycling, Shape::kText,   Shape::kDouble,    Shape::kLongDecimal};

struct ColumnRecipe {
  Shape shape = Shape::kDense;
  uint32_t distinct = 1;
  bool nulls = false;
  bool dictionary = false;
};

// The same rows as values and as a plan.
struct RandomTable {
  std::vector<Row> rows;
  PlanPtr plan;

  const Column& column(size_t index) const { return plan->outputs()[index]; }
};

RandomTable makeTable(std::span<const ColumnRecipe> recipes, uint32_t rows, std::mt19937_64& random,
                      PlanIds& ids);

// The plan's rows, in its order, from several workers.
std::vector<Row> run(const PlanPtr& plan);

struct RowLess {
  bool operator()(const Row& a, const Row& b) const;
};
// Whether both hold the same rows, in any order.
bool sameRows(std::vector<Row> a, std::vector<Row> b);

}  // namespace rubato
