#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "format/data_file.h"
#include "spi/table_scan.h"

namespace rubato {

// Where a file's rows get one of the table's columns: the index of a column of the file, or one value of
// the table's type for all rows (a partition key, or NULL for a column that the file lacks). A file's
// column of another type than the table's is cast to it, also inside rows, arrays and maps.
using ColumnSource = std::variant<size_t, Value>;

struct TableFile {
  DataFile data;
  // One for each column of the table.
  std::vector<ColumnSource> columns;
  ReadOptions options;
};

// The scan core: skips by statistics, cuts splits and runs the spec's filters while decoding. A file is
// open only while a split reads it, and one that has changed since its footer was read is an error.
// It follows the spec's paths and subfields, so a table that calls it should say acceptsSubfields().
// The files and the query outlive the scan.
std::unique_ptr<TableScan> scanFiles(std::span<const TableFile> files, ScanSpec spec, QueryContext& query);

}  // namespace rubato
