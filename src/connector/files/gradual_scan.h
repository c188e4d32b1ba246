#pragma once

#include <functional>

#include "spi/table_scan.h"

namespace rubato {

// Makes the scan of `count` partitions from `first` on. Several threads call it at once.
using PartitionScanMaker = std::function<std::unique_ptr<TableScan>(size_t first, size_t count)>;

// The scan of many partitions, which takes them up a few at a time as workers run out of splits. So a LIMIT
// lists only the first ones, and the footers of all are never held at once.
std::unique_ptr<TableScan> makeGradualScan(size_t partitions, PartitionScanMaker makeScan);

}  // namespace rubato
