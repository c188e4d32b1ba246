#pragma once

#include <optional>
#include <span>

#include "type/value.h"

namespace rubato {

// What footers suggest about one column of a row group, a file or a table. For estimates only.
struct ColumnSummary {
  double rows = 0;
  double nulls = 0;
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<double> distinctValues;
};

// The summary of all the parts together. Their bounds have one type.
ColumnSummary combineSummaries(std::span<const ColumnSummary> parts);
// The summary of `scale` times as many rows like these.
ColumnSummary scaleSummary(ColumnSummary sample, double scale);

}  // namespace rubato
