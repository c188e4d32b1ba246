#pragma once

#include "connector/files/file_table.h"
#include "format/write/file_writer.h"

// What it costs to read parts of a column, measured with the real readers.
namespace rubato::advice {

// In bytes, for one row group or stripe.
struct ColumnCost {
  // Paid for reading anything: a dictionary, an index.
  double fixed = 0;
  double perRow = 0;
  // For one value far from the last: a page, or a compression chunk.
  double perSeek = 0;
  // Of a value once it is decoded.
  double width = 0;

  double whole(double rows) const { return fixed + perRow * rows; }
};

enum class StoredFormat : uint8_t { kOrc, kParquet, kText };

// A table's files as they are, judged by a few of them.
struct StoredFiles {
  StoredFormat format = StoredFormat::kText;
  double bytes = 0;
  std::vector<double> partitionBytes;
  double rows = 0;
  // In a usual row group or stripe.
  double groupRows = 0;
  // Zero if only whole groups have statistics.
  double zoneRows = 0;
  // For each visible column. Partition keys cost nothing.
  std::vector<ColumnCost> columns;
};

StoredFiles measureFiles(const FileTable& table, QueryContext& query);

// Writes the rows as one group of a file in memory, and measures that.
std::vector<ColumnCost> measureRewritten(const Batch& rows, StoredFormat format, Codec codec);

}  // namespace rubato::advice
