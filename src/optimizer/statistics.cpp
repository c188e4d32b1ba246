#include "optimizer/statistics.h"

#include <cmath>

#include "optimizer/sampling/sample.h"

namespace rubato {
namespace {

// Integers that spread wider are hashes, and their range says nothing of their number.
constexpr double kWidestKeyRange = 0x1p36;
// Fewer sampled rows say nothing of the values among the rows that pass a filter.
constexpr uint32_t kLeastTellingRows = 32;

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
  const bool telling = sample.unseen() == 0 || (sample.rowsOf(*view) >= kLeastTellingRows && !keys->clustered());
  const double whole = keys->distinct() * std::max(narrowed, view->share);
  return (view->hash != 0 && telling ? std::min(sample.distinct(*view, indexes), keys->distinct()) : whole) + nullGroup;
}

double combinationsOf(std::span<const ColumnStatistics> columns) {
  const double sourceRows = columns[0].sourceRows;
  // Beside a key, other columns add nothing and need not be sampled.
  const auto isKey = [&](const ColumnStatistics& column) {
    if (!column.range || column.domain < 0.9 * sourceRows * column.narrowed) return false;
    return column.measured().domain >= 0.9 * sourceRows * column.narrowed;
  };
  const auto key = std::ranges::find_if(columns, isKey);
  if (key != columns.end()) return std::min(key->distinct, key->view ? key->view->share * sourceRows : sourceRows);
  double product = 1;
  for (const ColumnStatistics& column : columns) product = std::min(product * column.measured().distinct, sourceRows);
  // A count from a footer or a sketch is better than a sample's.
  if (columns.size() == 1 && !columns[0].guessed && (!columns[0].view || columns[0].view->hash == 0)) return product;
  return std::min(product, sampledCombinations(columns).value_or(product));
}

}  // namespace

ColumnStatistics ColumnStatistics::measured() const {
  ColumnStatistics result = *this;
  result.isMeasured = true;
  const KeyCounts* keys = view && !isMeasured && guessed ? view->sample->keys(sampleIndex) : nullptr;
  if (!keys) return result;
  Sample& sample = *view->sample;
  if (!range && narrowed == 1) {
    result.nullFraction = std::max(nullFraction, keys->nullFraction());
    const bool integral = sample.column(sampleIndex)->values->physical() == Physical::kInt64;
    if (integral && keys->range() && !keys->clustered() && keys->range()->width() < kWidestKeyRange) {
      result.range = keys->range();
      result.domain = std::min(domain, result.range->width());
    }
  }
  if (keys->conclusive()) {
    result.domain = std::clamp(keys->distinct() * narrowed, 1.0, std::max(result.domain, 1.0));
    result.guessed = false;
  }
  // While new values keep turning up, the sample has not seen the most of them.
  if (sample.unseen() > 0 && (keys->distinct() > sample.rows() / 4.0 || keys->clustered())) sample.wishSketch(sampleIndex);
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
  if (expr.is(ExprKind::kLiteral)) {
    ColumnStatistics constant{.guessed = false, .selection = true, .nullFraction = expr.value.isNull() ? 1.0 : 0.0};
    if (const std::optional<double> number = numberOf(expr.value)) constant.range = {*number, *number};
    return constant;
  }
  if (isRelabeling(expr)) return of(*expr.arguments[0]);
  // A function has no more results than there are combinations of its arguments.
  ColumnStatistics result;
  for (const ExprPtr& argument : expr.arguments) {
    const ColumnStatistics one = of(*argument);
    result.domain = std::min(result.domain * one.domain, std::max({rows, result.domain, one.domain}));
    result.distinct = std::min(result.distinct * one.distinct, std::max(rows, 1.0));
    result.sourceRows = std::max(result.sourceRows, one.sourceRows);
  }
  if (expr.type.is(TypeKind::kBoolean)) result.domain = result.distinct = 2;
  return result;
}

double Statistics::distinctValues(std::span<const Column> of) const {
  std::vector<std::vector<ColumnStatistics>> bySource;
  double combinations = 1;
  for (const Column& one : of) {
    const ColumnStatistics column = this->of(one.id);
    const auto same = std::ranges::find(bySource, column.source, [](const auto& group) { return group[0].source; });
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
