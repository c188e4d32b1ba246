#pragma once

#include <vector>

#include "catalog/table.h"
#include "vector/batch.h"

namespace rubato {

// A temporary table of rows that the statement has computed.
TablePtr makeComputedTable(TableName name, std::vector<ColumnSchema> columns, std::vector<Batch> batches);

}  // namespace rubato
