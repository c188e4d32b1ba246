#pragma once

#include <functional>

#include "spi/column_sketch.h"
#include "spi/table_scan.h"

namespace rubato {

// Passes on the batches of a scan, and sketches their columns at some positions. If every split is read to
// its end, `finished` gets a sketch for each position and the number of rows, on any thread.
std::unique_ptr<TableScan> withSketching(
    std::unique_ptr<TableScan> scan, std::vector<size_t> positions,
    std::function<void(std::span<const ColumnSketch>, uint64_t)> finished);

}  // namespace rubato
