#include "optimizer/statistics.h"

#include <cmath>

#include "optimizer/sampling/sample.h"

namespace rubato {
namespace {

// Integers that spread wider are hashes, and their range says nothing of their number.
constexpr double kWidestKeyRange = 0x1p36;
constexpr double kTellingRepeats = 8;

bool isIntegral(Sample& sample, uint32_t column) {
  return sample.column(column)->values->physical() == Physical::kInt64;
}

// The combinations of some columns of one source, by its sample; nothing if that cannot tell.
std::optional<double> sampledCombinations(std::span<const ColumnStatistics> columns) {
  const SampleView* view = columns[0].view;
  if (!view) return std::nullopt;
  std::vector<uint32_t> indexes;
  double narrowed = 1;
  for (const ColumnStatistics& column : columns) {
    if (column.view != view) return std::nullopt;
    indexes.push_back(column.sampleIndex);
    narrowed *= column.narrowed;
  }
  std::ranges::sort(indexes);
  Sample& sample = *view->sample;
  const KeyCounts* keys = sample.keys(indexes);
  if (!keys || !keys->conclusive()) return std::nullopt;
  const double nullGroup = keys->nullFraction() > 0;
  if (indexes.size() > 1 && keys->nullFraction() > 0.5) return std::nullopt;
  const double whole = keys->distinct() * std::max(narrowed, view->share);
  if (view->hash == 0 || keys->clustered()) return whole + nullGroup;
  // The rows that pass a filter speak for themselves only if they are enough to repeat their values.
  const double rows = sample.rowsOf(*view);
  const double filtered = std::min(sample.distinct(*view, indexes), keys->distinct());
  const bool telling = sample.unseen() == 0 || rows * rows / 2 >= kTellingRepeats * filtered;
  return (telling ? filtered : whole) + nullGroup;
}

double combinationsOf(std::span<const ColumnStatistics> columns) {
  const double sourceRows = columns[0].sourceRows;
  // Beside a key, other columns add nothing and need not be sampled.
  const auto isKey = [&](const ColumnStatistics& column) {
    if (!column.range || column.domain < 0.9 * sourceRows * column.narrowed) return false;
    return column.measured().domain >= 0.9 * sourceRows * column.narrowed;
  };
  const auto key = std::ranges::find_if(columns, isKey);
  if (key != columns.end())
    return std::min(key->distinct, key->view ? key->view->share * sourceRows : sourceRows);
  double product = 1;
  for (const ColumnStatistics& column : columns)
    product = std::min(product * column.measured().distinct, sourceRows);
  // A count from a footer or a sketch is better than a sample's.
  if (columns.size() == 1 && !columns[0].guessed && (!columns[0].view || columns[0].view->hash == 0))
    return product;
  return std::min(product, sampledCombinations(columns).value_or(product));
}

}  // namespace

ColumnStatistics ColumnStatistics::measured() const {
  ColumnStatistics result = *this;
  result.isMeasured = true;
  const KeyCounts* keys = view && !isMeasured ? view->sample->keys(sampleIndex) : nullptr;
  if (!keys) return result;
  Sample& sample = *view->sample;
  if (!guessed) {
    // A footer's count is worked out from those of its row groups, and is far too low if equal values come in
    // runs.
    const double least = keys->leastDistinct() * narrowed;
    if (least < 2 * domain) return result;
    result.domain = range && isIntegral(sample, sampleIndex) ? std::min(least, range->width()) : least;
    if (distinct >= domain) result.distinct = result.domain;
    sample.wishSketch(sampleIndex);
    return result;
  }
  if (!range && narrowed == 1) {
    result.nullFraction = std::max(nullFraction, keys->nullFraction());
    if (isIntegral(sample, sampleIndex) && keys->range() && !keys->clustered() &&
        keys->range()->width() < kWidestKeyRange) {
      result.range = keys->range();
      result.domain = std::min(domain, result.range->width());
    }
  }
  if (keys->conclusive()) {
    result.domain = std::clamp(keys->distinct() * narrowed, 1.0, std::max(result.domain, 1.0));
    result.guessed = false;
  }
  // While new values keep turning up, the sample has not seen the most of them.
  if (sample.unseen() > 0 && (keys->distinct() > sample.rows() / 4.0 || keys->clustered()))
    sample.wishSketch(sampleIndex);
  result.distinct = std::min(distinct, result.domain);
  return result;
}

ColumnStatistics ColumnStatistics::withoutSample() const {
  ColumnStatistics result = *this;
  result.view = nullptr;
  result.origins = nullptr;
  return result;
}

void ColumnStatistics::setRange(const Type& type, std::optional<NumberRange> bounds) {
  range = bounds;
  if (range && !type.isFloating()) domain = std::min(domain, range->width());
  distinct = domain;
}

void ColumnStatistics::narrowTo(double values) {
  const double left = std::clamp(values, 1.0, std::max(domain, 1.0));
  narrowed *= left / std::max(domain, 1.0);
  domain = left;
  distinct = std::min(distinct, domain);
  origins = nullptr;
}

ColumnStatistics* Statistics::find(ColumnId id) {
  const auto found = std::ranges::find(columns, id, &ColumnStatistics::id);
  return found == columns.end() ? nullptr : &*found;
}

ColumnStatistics Statistics::of(ColumnId id) const {
  const auto found = std::ranges::find(columns, id, &ColumnStatistics::id);
  const double most = std::max(rows, 1.0);
  return found != columns.end() ? *found : ColumnStatistics{.id = id, .domain = most, .distinct = most};
}

ColumnStatistics Statistics::of(const Expr& expr) const {
  if (expr.is(ExprKind::kColumn)) return of(expr.column);
  if (isRelabeling(expr)) return of(*expr.arguments[0]);
  ColumnStatistics result{.guessed = !expr.is(ExprKind::kLiteral), .selection = expr.is(ExprKind::kLiteral)};
  if (expr.is(ExprKind::kLiteral)) {
    result.nullFraction = expr.value.isNull();
    if (const std::optional<double> number = numberOf(expr.value)) result.range = {*number, *number};
    return result;
  }
  // A function has no more results than there are combinations of its columns.
  Columns used;
  forEachColumn(expr, [&](const Column& column) { addIfAbsent(used, column); });
  std::vector<uint32_t> indexes;
  for (const Column& column : used) {
    const ColumnStatistics one = of(column.id);
    result.domain = std::min(result.domain * one.domain, std::max({rows, result.domain, one.domain}));
    result.distinct = std::min(result.distinct * one.distinct, std::max(rows, 1.0));
    result.sourceRows = std::max(result.sourceRows, one.sourceRows);
    const bool sameSource = indexes.empty() || (one.source == result.source && one.view == result.view);
    result.source = sameSource ? one.source : nullptr;
    result.view = sameSource ? one.view : nullptr;
    indexes.push_back(one.sampleIndex);
  }
  if (!expr.deterministic) result = {.domain = std::max(rows, 1.0), .distinct = std::max(rows, 1.0)};
  if (expr.type.isNested()) result.view = nullptr;
  if (result.view) result.sampleIndex = result.view->sample->derive(expr, used, indexes);
  if (expr.type.is(TypeKind::kBoolean)) result.domain = result.distinct = 2;
  return result;
}

double Statistics::distinctValues(std::span<const Column> of) const {
  std::vector<std::vector<ColumnStatistics>> bySource;
  double combinations = 1;
  for (const Column& one : of) {
    const ColumnStatistics column = this->of(one.id);
    const auto same =
        std::ranges::find(bySource, column.source, [](const auto& group) { return group[0].source; });
    if (!column.source) {
      combinations = std::min(combinations * column.distinct, kMaxEstimatedRows);
    } else {
      (same == bySource.end() ? bySource.emplace_back() : *same).push_back(column);
    }
  }
  for (const std::vector<ColumnStatistics>& group : bySource) {
    if (combinations < rows) combinations *= std::max(combinationsOf(group), 1.0);
  }
  return std::min(combinations, rows);
}

void Statistics::resize(double newRows) {
  rows = std::clamp(newRows, 1.0, kMaxEstimatedRows);
  for (ColumnStatistics& column : columns) column.distinct = std::min(column.distinct, rows);
}

std::optional<double> numberOf(const Value& value) {
  if (value.isNull() || value.type().physical() == Physical::kString || !value.type().comparesAsStored())
    return std::nullopt;
  if (!value.type().isFloating()) return static_cast<double>(value.asInt128());
  return std::isfinite(value.asDouble()) ? std::optional(value.asDouble()) : std::nullopt;
}

}  // namespace rubato
