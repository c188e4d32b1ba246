#pragma once

#include "spi/subfields.h"
#include "spi/table_scan.h"

namespace rubato {

// A column that is part of another.
struct PartialColumn {
  // As in "r.a".
  std::string name;
  // What the table's scans are asked for in its place.
  FieldSpec field;
};

// The table with more columns after its own. To the rest of the engine these are columns like any other, so
// nothing that compares or merges scans can take a part for the whole.
TablePtr withPartialColumns(const TablePtr& table, std::vector<PartialColumn> columns);

}  // namespace rubato
