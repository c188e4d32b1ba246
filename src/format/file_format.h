#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "format/input_file.h"
#include "spi/table_scan.h"

// What ORC and Parquet supply to the scan core: metadata and decoders. Filters, their order, pruning and
// splits belong to the core. Damage is reported as HIVE_BAD_DATA, and the core adds the file's name.
namespace rubato {

// What a file says about one column over some rows. Bounds are safe to prune by: a format leaves out
// or widens those that it cannot trust. They say nothing about NaN.
struct ValueSummary {
  std::optional<Value> min;
  std::optional<Value> max;
  bool mayHaveNulls = true;
  bool mayHaveValues = true;
  // For estimates only.
  std::optional<uint64_t> nullCount;
  std::optional<uint64_t> distinctValues;
};

// A Parquet page or an ORC row group. Rows count from the start of the row group or stripe.
struct Zone {
  uint64_t firstRow = 0;
  uint64_t rows = 0;
  ValueSummary values;
};

// Decodes one column of one row group or stripe, moving forward only.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  // Decodes rows firstRow + rows[i], which ascend, or `count` rows from firstRow if `rows` is null; count
  // is above 0. All lie past the rows of earlier calls. What is passed over is skipped as cheaply as the
  // format allows, unread if possible. Dictionary-encoded data gives a dictionary vector, with the same
  // base on each call. The vector stays valid for good.
  virtual VectorPtr read(uint64_t firstRow, const uint32_t* rows, uint32_t count) = 0;
};

// One worker's view of one row group or stripe. It outlives its column readers.
class GroupReader {
 public:
  virtual ~GroupReader() = default;

  // In order and covering the group; empty if the file has no such index.
  virtual std::vector<Zone> zones(size_t column) = 0;
  // `field.index` counts among the file's columns, and `field.type` is the file's type for it.
  virtual std::unique_ptr<ColumnReader> column(const FieldSpec& field) = 0;
};

// A file's parsed footer. Immutable, shared by threads and kept between queries, so it holds no open file.
class FileFooter {
 public:
  virtual ~FileFooter() = default;

  // Top-level columns, named as in the file. One of a type that Rubato lacks has the type unknown, and
  // opening it throws NOT_SUPPORTED.
  virtual const std::vector<ColumnSchema>& columns() const = 0;

  // Parquet's row groups, or ORC's stripes.
  virtual size_t groupCount() const = 0;
  virtual uint64_t groupRows(size_t group) const = 0;
  virtual ValueSummary groupSummary(size_t group, size_t column) const = 0;
  // A reader starts cheaply at any multiple of this many rows, so workers can share the group; 0 if not.
  virtual uint64_t seekStride(size_t group) const = 0;

  // The footer and the file outlive the reader.
  virtual std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const = 0;
};

using FileFooterPtr = std::shared_ptr<const FileFooter>;

FileFooterPtr readOrcFooter(const InputFile& file);
FileFooterPtr readParquetFooter(const InputFile& file);

}  // namespace rubato
