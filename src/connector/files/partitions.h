#pragma once

#include <span>

#include "catalog/table.h"
#include "connector/files/listing.h"

namespace rubato {

struct PartitionColumn {
  ColumnSchema schema;
  // One for each file.
  std::vector<Value> values;
};

// The columns that `key=value` folders give. A column is bigint or date if every value is exactly how one is
// written, and otherwise varchar. Throws unless all files have the same keys.
std::vector<PartitionColumn> partitionColumns(std::span<const ListedFile> files);

}  // namespace rubato
