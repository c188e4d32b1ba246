#pragma once

#include <optional>
#include <span>
#include <vector>

#include "optimizer/expr_tools.h"

namespace rubato {

struct SampleView;

// Estimates stay below this, so that products of them stay finite.
inline constexpr double kMaxEstimatedRows = 1e30;
// Bounds can be guesses too, so what lies outside of them still gets this share.
inline constexpr double kOutOfRange = 1e-4;

// Bounds of the stored numbers: unscaled decimals, days, and so on.
struct NumberRange {
  double low = 0;
  double high = 0;

  // The whole numbers in it.
  double width() const { return high - low + 1; }
  // Its width is not above 0 if they do not meet.
  NumberRange intersect(const NumberRange& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

struct ColumnStatistics {
  ColumnId id = 0;
  // How many values the column's rows are drawn from. A filter on another column leaves it as it is.
  double domain = 1;
  // How many of them are present.
  double distinct = 1;
  // Both counts are just upper bounds, from the rows and the range.
  bool guessed = true;
  // Its values are picked from a wider range, so they set no bound on those of a column that it is joined
  // with.
  bool selection = false;
  // Whether its sample has been asked: see measured().
  bool isMeasured = false;
  std::optional<NumberRange> range;
  double nullFraction = 0;
  // For a boolean.
  double trueFraction = 0.5;
  // The scan or aggregation that the column comes from, and its rows before any filter.
  const void* source = nullptr;
  double sourceRows = 1;
  // The share of the source's values that filters on this column have left.
  double narrowed = 1;
  // The sampled rows of the source that pass its filters, if it has a sample, and the column's place there.
  const SampleView* view = nullptr;
  uint32_t sampleIndex = 0;
  // If joins have made it equal to other columns: all of them, as they were before. The estimator owns them.
  const std::vector<ColumnStatistics>* origins = nullptr;

  // With what its sample says. That may have to be read, so it is done only for columns that matter.
  ColumnStatistics measured() const;
  // For a column whose rows no longer stand in the proportions of its source's.
  ColumnStatistics withoutSample() const;
  void setRange(const Type& type, std::optional<NumberRange> bounds);
  void narrowTo(double values);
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

}  // namespace rubato
