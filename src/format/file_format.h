#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spi/table_scan.h"
#include "storage/input_file.h"
#include "type/session_time.h"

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

// Rows of a row group or stripe, from `begin` up to `end`.
struct RowRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// What a table says about how to read its files.
struct ReadOptions {
  // The fields of a file's structs are matched to the table's by name, whatever the case, or else by
  // position. One that the file lacks is NULL.
  bool fieldsByName = true;
  // hive.orc.time-zone: the writer's zone, for stripes that name none.
  ZoneId orcZone = kUtcZone;
  // hive.parquet.time-zone: INT96 timestamps are instants, read as the wall time of this zone.
  ZoneId parquetZone = kUtcZone;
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
  // Rows in which, by the file's Bloom filters, the column has none of these values, which have its type.
  virtual std::vector<RowRange> rowsWithout(size_t /*column*/, std::span<const Value> /*values*/) {
    return {};
  }
  // Called first, if at all.
  virtual void setOptions(const ReadOptions& /*options*/) {}
  // `field.index` counts among the file's columns, and `field.type` is the file's type for it. It has no
  // path, and its subfields are a hint.
  virtual std::unique_ptr<ColumnReader> column(const FieldSpec& field) = 0;
};

// A file's parsed footer. Immutable, shared by threads and kept between queries, so it holds no open file.
class FileFooter {
 public:
  virtual ~FileFooter() = default;

  // Top-level columns, named as in the file. One of a type that Rubato lacks has the type unknown, and
  // opening it throws NOT_SUPPORTED.
  virtual const std::vector<ColumnSchema>& columns() const = 0;

  // A number for the field at the end of a path through rows, which serves wherever a column's does.
  // Nothing if the field can only be read as part of its column. For summaries and indexes, the path may also
  // lead through arrays and maps; they then cover all the elements, and allow for NULL.
  virtual std::optional<size_t> fieldNumber(size_t /*column*/, std::span<const size_t> /*path*/) const {
    return std::nullopt;
  }

  // Parquet's row groups, or ORC's stripes.
  virtual size_t groupCount() const = 0;
  virtual uint64_t groupRows(size_t group) const = 0;
  virtual ValueSummary groupSummary(size_t group, size_t column) const = 0;
  // About how many elements of arrays and maps a row has in that column, at the level that has most.
  virtual uint64_t elementsPerRow(size_t /*group*/, size_t /*column*/) const { return 1; }
  // A reader starts cheaply at any multiple of this many rows, so workers can share the group; 0 if not.
  virtual uint64_t seekStride(size_t group) const = 0;

  // Tells a remote file which of its bytes hold these columns of a group.
  virtual void prefetch(size_t /*group*/, const InputFile& /*file*/,
                        std::span<const size_t> /*columns*/) const {}
  // The footer and the file outlive the reader.
  virtual std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const = 0;
};

using FileFooterPtr = std::shared_ptr<const FileFooter>;

FileFooterPtr readOrcFooter(const InputFile& file);
FileFooterPtr readParquetFooter(const InputFile& file);

}  // namespace rubato
