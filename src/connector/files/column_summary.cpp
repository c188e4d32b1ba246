#include "connector/files/column_summary.h"

#include <algorithm>
#include <cmath>

namespace rubato {
namespace {

// The distinct values expected among so many uniform draws.
double expectedDistinct(double population, double draws) {
  return -population * std::expm1(-draws / population);
}

// The distinct values among `total` draws, given those among the first `draws`.
double extrapolateDistinct(double distinct, double draws, double total) {
  double low = std::max(distinct, 1.0);
  double high = low * total;
  for (int step = 0; step < 24; ++step) {
    const double middle = std::sqrt(low * high);
    (expectedDistinct(middle, draws) < distinct ? low : high) = middle;
  }
  return expectedDistinct(low, total);
}

// The sum of the parts' distinct values, if they cover separate ranges as sorted data and partitions do.
std::optional<double> sumOverRanges(std::vector<const ColumnSummary*> parts) {
  if (!std::ranges::all_of(parts, [](auto* part) { return part->min && part->max; })) return std::nullopt;
  std::ranges::sort(parts, [](auto* a, auto* b) { return a->min->compare(*b->min) < 0; });
  double sum = *parts.front()->distinctValues;
  for (size_t i = 1; i < parts.size(); ++i) {
    const int order = parts[i - 1]->max->compare(*parts[i]->min);
    if (order > 0) return std::nullopt;
    sum += *parts[i]->distinctValues - (order == 0);
  }
  return sum;
}

std::optional<double> combineDistinct(const std::vector<const ColumnSummary*>& parts, double values) {
  if (parts.empty()) return 0;
  double sum = 0;
  const ColumnSummary* richest = parts.front();
  for (const ColumnSummary* part : parts) {
    if (!part->distinctValues) return std::nullopt;
    sum += *part->distinctValues;
    if (*part->distinctValues > *richest->distinctValues) richest = part;
  }
  if (parts.size() == 1) return sum;
  if (const auto separate = sumOverRanges(parts)) return separate;
  // Overlapping parts count as samples of one population.
  return std::min(sum, extrapolateDistinct(*richest->distinctValues, richest->rows - richest->nulls, values));
}

}  // namespace

ColumnSummary combineSummaries(std::span<const ColumnSummary> parts) {
  ColumnSummary all;
  std::vector<const ColumnSummary*> partsWithValues;
  for (const ColumnSummary& part : parts) {
    all.rows += part.rows;
    all.nulls += part.nulls;
    if (part.nulls >= part.rows) continue;
    partsWithValues.push_back(&part);
    if (part.min && (!all.min || part.min->compare(*all.min) < 0)) all.min = part.min;
    if (part.max && (!all.max || part.max->compare(*all.max) > 0)) all.max = part.max;
  }
  all.distinctValues = combineDistinct(partsWithValues, all.rows - all.nulls);
  return all;
}

ColumnSummary scaleSummary(ColumnSummary sample, double scale) {
  const double values = sample.rows - sample.nulls;
  if (scale > 1 && values > 0 && sample.distinctValues) {
    sample.distinctValues = extrapolateDistinct(*sample.distinctValues, values, values * scale);
  }
  sample.rows *= scale;
  sample.nulls *= scale;
  return sample;
}

}  // namespace rubato
