#pragma once

#include <optional>

#include "connector/tpch/columns.h"

namespace rubato::tpch {

// Outside these, a table that grows with the scale has no suppliers or outgrows the 31-bit generator.
inline constexpr double kMinScale = 0.0001;
inline constexpr double kMaxScale = 10'000;

struct GeneratedTable {
  int64_t units = 0;
  // On average.
  uint32_t rowsPerUnit = 1;
  // The rows of the units from `begin` up to `end`.
  Slots (*rowsOf)(int64_t begin, int64_t end) = nullptr;
  std::vector<GeneratedColumn> columns;
  bool growsWithScale = true;
};

std::vector<std::string> tableNames();
std::optional<GeneratedTable> defineTable(std::string_view name, double scale);

}  // namespace rubato::tpch
