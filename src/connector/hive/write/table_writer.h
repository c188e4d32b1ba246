#pragma once

#include <functional>
#include <memory>

#include "connector/hive/write/write_settings.h"
#include "format/codec.h"

namespace rubato::hive {

struct StagedFile {
  // What it will be called in the table.
  std::string name;
  std::string path;
};

// The new files of one partition. A table without partitions has one, with no name.
struct StagedPartition {
  std::string name;
  std::vector<StagedFile> files;
  int64_t rows = 0;
  int64_t bytes = 0;
};

// Cuts a statement's rows into partitions, buckets and files.
class TableWriter {
 public:
  // Where a new file of a partition is to be written. Any thread may call it.
  using Staging = std::function<std::string(const std::string& partition, const std::string& fileName)>;

  virtual ~TableWriter() = default;

  // As TableSink::append.
  virtual void append(size_t worker, const Batch& batch) = 0;
  // Completes the files. Partitions are in order of name.
  virtual std::vector<StagedPartition> finish() = 0;
};

// `columns` are those of the rows: the table's data columns, then its partition keys.
std::unique_ptr<TableWriter> makeTableWriter(const TableRecord& table, std::span<const ColumnSchema> columns,
                                             const Warehouse& warehouse, const WriteSession& session,
                                             std::string statementId, TableWriter::Staging staging);

// For a value of hive.compression-codec.
Codec codecOf(std::string_view name, FileFormat format);

// Throws unless Rubato can write the table's format.
void checkIsWritableFormat(const TableRecord& table);

// The record of a partition that has just these files, in its usual folder.
PartitionRecord newPartition(const TableRecord& table, const StagedPartition& staged);

// Adds the files to the counts in a table's or partition's parameters, where it has any or is `fresh`.
void addStatistics(Parameters& parameters, std::span<const StagedPartition> added, bool fresh);

}  // namespace rubato::hive
