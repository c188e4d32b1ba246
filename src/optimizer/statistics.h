#pragma once

#include <optional>
#include <span>
#include <vector>

#include "optimizer/expr_tools.h"

namespace rubato {

// Estimates stay below this, so that products of them stay finite.
inline constexpr double kMaxEstimatedRows = 1e30;

// Bounds of the stored numbers: unscaled decimals, days, and so on.
struct NumberRange {
  double low = 0;
  double high = 0;
};

struct ColumnStatistics {
  ColumnId id = 0;
  // How many values the column's rows are drawn from. A filter on another column leaves it as it is.
  double domain = 1;
  // How many of them are present.
  double distinct = 1;
  // Both counts are just upper bounds, from the rows and the range.
  bool guessed = true;
  std::optional<NumberRange> range;
  double nullFraction = 0;
  // For a boolean.
  double trueFraction = 0.5;
  // The scan or aggregation that the column comes from, and its rows before any filter.
  const void* source = nullptr;
  double sourceRows = 1;
};

struct Statistics {
  double rows = 0;
  std::vector<ColumnStatistics> columns;

  ColumnStatistics* find(ColumnId id);
  // Knows nothing of a column that is not there.
  ColumnStatistics of(ColumnId id) const;
  ColumnStatistics of(const Expr& expr) const;
  double distinctValues(std::span<const Column> of) const;
  // Sets the rows, and lowers the distinct counts to fit.
  void resize(double newRows);
};

std::optional<double> numberOf(const Value& value);

// The share of rows that pass all of the conjuncts. Narrows the columns that they restrict.
double applyConjuncts(std::span<const ExprPtr> conjuncts, Statistics& statistics);

// The domain of a column that is compared with another. A foreign key has no more values than the key
// that it refers to, however many its rows and range would allow.
double domainAgainst(const ColumnStatistics& column, const ColumnStatistics& other);
// The share of pairs of rows in which two columns are equal.
double equalitySelectivity(const ColumnStatistics& a, const ColumnStatistics& b);

// Several equalities between two tables are taken for one key of the smaller, not as independent.
class CompositeKey {
 public:
  void add(const ColumnStatistics& a, const ColumnStatistics& b);
  // What to multiply the product of their selectivities by.
  double correction() const;

 private:
  double product_ = 1;
  double strongest_ = 1;
  double keyRows_ = 1;
};

}  // namespace rubato
