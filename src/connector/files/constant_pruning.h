#pragma once

#include <vector>

#include "spi/table_scan.h"

namespace rubato {

// Of `count` partitions or files, each with one value in the table's columns that are `constant`, those whose
// rows may pass the spec's filters, in order. A filter that fails for a value rules nothing out: the scan
// raises its error if other filters keep a row.
std::vector<size_t> pruneByConstants(const ScanSpec& spec, size_t count,
                                     FunctionRef<bool(size_t column)> constant,
                                     FunctionRef<Value(size_t column, size_t item)> valueOf);

}  // namespace rubato
