#pragma once

#include <functional>
#include <memory>

#include "spi/table_scan.h"

namespace rubato {

// The scan of a table that runs no filters and can make any of its `batches` by number, on any thread.
std::unique_ptr<TableScan> makeBatchScan(size_t batches, std::function<Batch(size_t)> makeBatch);

}  // namespace rubato
