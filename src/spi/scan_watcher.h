#pragma once

#include "spi/table_scan.h"

namespace rubato {

// Learns from the rows that a statement's scans read.
class ScanWatcher {
 public:
  virtual ~ScanWatcher() = default;

  // Starts the table's scan, perhaps inside another that returns the same batches.
  virtual std::unique_ptr<TableScan> scan(const TablePtr& table, ScanSpec spec) = 0;
};

}  // namespace rubato
