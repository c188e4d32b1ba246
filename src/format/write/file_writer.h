#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "format/codec.h"
#include "storage/file_system.h"
#include "type/session_time.h"
#include "vector/batch.h"

namespace rubato {

struct FileWriterOptions {
  // kNone, kSnappy, kGzip or kZstd; for ORC also kLz4Block.
  Codec codec = Codec::kGzip;
  // A row group or stripe is held in memory until it has about this size.
  size_t groupBytes = 64 << 20;
  // Top-level columns that get Bloom filters.
  std::vector<std::string> bloomColumns;
  double bloomFalsePositives = 0.05;
  // For ORC: the last second of 1969 can be stored only with a negative fraction, which Trino does not read.
  bool negativeFractions = false;
  // For Parquet: all timestamps as INT96 and all decimals as bytes, which is what Hive 3 can read.
  bool legacyTypes = false;
  // The zone from which INT96 timestamps are turned into UTC.
  ZoneId legacyZone = kUtcZone;
};

// Writes one file, from one thread at a time. Destroying it before close() leaves no file behind.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  // The columns are loaded, in any encoding.
  virtual void append(const Batch& batch) = 0;
  virtual void close() = 0;

  virtual int64_t rows() const = 0;
  // Those that have gone to the file.
  virtual int64_t bytes() const = 0;
};

// Both take the types that Hive can store.
std::unique_ptr<FileWriter> makeOrcWriter(std::unique_ptr<OutputFile> file,
                                          std::span<const ColumnSchema> columns,
                                          const FileWriterOptions& options);
std::unique_ptr<FileWriter> makeParquetWriter(std::unique_ptr<OutputFile> file,
                                              std::span<const ColumnSchema> columns,
                                              const FileWriterOptions& options);

}  // namespace rubato
