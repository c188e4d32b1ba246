#pragma once

#include <mutex>
#include <unordered_map>

#include "connector/files/footer_cache.h"
#include "expr/domain.h"
#include "format/file_scan.h"

namespace rubato {

// A table without keys has one partition, whose name is empty.
struct Partition {
  // Such as "day=2024-01-01/city=a%2Fb".
  std::string name;
  std::vector<Value> keys;
};

// What a scan's filters ask of single columns, by their index in the table.
using DomainsByColumn = std::unordered_map<size_t, Domain>;

// A partition's files at one moment, and how they are read. Any thread may use it.
class PartitionFiles {
 public:
  virtual ~PartitionFiles() = default;

  const std::vector<FileEntry>& files() const { return files_; }
  virtual KnownFilePtr footer(size_t file) const = 0;
  // With a source for each of these data columns of the table, and no others.
  virtual TableFile describe(const KnownFile& file, std::span<const size_t> columns) const = 0;

  // For each file, false if by its name alone it has no such rows. Empty if names tell nothing.
  virtual std::vector<bool> mayHold(const DomainsByColumn& /*domains*/) const { return {}; }
  // Only in a bucketed table.
  virtual uint32_t bucketOf(size_t /*file*/) const { return 0; }
  // Covers all else that decides what the files' rows are.
  virtual uint64_t definitionHash() const { return 0; }
  // False for a folder that turned out to be none of the table's partitions.
  virtual bool isPartition() const { return true; }
  // When a metastore last saw it change, in seconds since 1970.
  virtual std::optional<int64_t> recordedChange() const { return std::nullopt; }

 protected:
  std::vector<FileEntry> files_;
};

using PartitionFilesPtr = std::shared_ptr<const PartitionFiles>;

// A table of files, whether folders or a metastore describe it. A partition is listed when it is first
// needed, and then stays as it was.
class FileTable : public ConnectorTable {
 public:
  const TableName& name() const final { return name_; }
  const std::vector<ColumnSchema>& columns() const final { return columns_; }
  std::span<const ColumnSchema> keyColumns() const { return visibleColumns().subspan(dataColumns_); }
  bool acceptsFilters() const final { return true; }
  bool acceptsSubfields() const final { return true; }

  std::string version() const final;
  std::string estimatesVersion() const final;
  bool allowsSampling() const final { return hasFewPartitions(); }
  double estimateRows() const final;
  ColumnEstimate estimateColumn(size_t index) const final;

  // There may be some that turn out to be empty, or not to be partitions at all.
  const std::vector<Partition>& partitions() const;
  // Without the latter.
  virtual std::vector<Partition> confirmedPartitions() const { return partitions(); }
  // The numbers of those that a scan with this spec reads.
  std::vector<size_t> selectPartitions(const ScanSpec& spec) const;
  // Lists those that have not been listed yet. Each comes with all its files and their times.
  std::vector<PartitionFilesPtr> filesOf(std::span<const size_t> partitions) const;
  // False if nothing has seen the partition's files yet, so that no row has come from them.
  bool isListed(size_t partition) const;
  // Covers what decides the rows of every partition, beside the columns.
  virtual uint64_t definitionHash() const { return 0; }
  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& query) const final;

 protected:
  explicit FileTable(TableName name) : name_(std::move(name)) {}

  // The constructor calls this. It adds the hidden columns.
  void setColumns(std::vector<ColumnSchema> data, std::span<const ColumnSchema> keys, bool bucketed);
  std::span<const ColumnSchema> dataColumns() const { return std::span(columns_).first(dataColumns_); }
  // Those with the least and the greatest keys, which are usually the oldest and the newest.
  std::vector<size_t> extremePartitions() const;

  // Called once.
  virtual std::vector<Partition> findPartitions() const = 0;
  // The first answer for a partition stands.
  virtual std::vector<PartitionFilesPtr> listPartitions(std::span<const size_t> partitions) const = 0;
  // Whether every statement can afford to list them all.
  virtual bool hasFewPartitions() const = 0;
  // How many footers estimates may read, if there are few partitions.
  virtual size_t footersForEstimates() const = 0;
  virtual std::optional<double> recordedRows() const { return std::nullopt; }

 private:
  enum class Hidden : uint8_t { kPath, kBucket, kFileSize, kFileModifiedTime, kPartition };
  struct FileInScan;
  struct Sample {
    std::vector<std::pair<PartitionFilesPtr, KnownFilePtr>> files;
    double rows = 0;
    // The table's size over the sample's.
    double scale = 1;
  };

  void addHidden(Hidden kind, std::string name, Type type);
  Hidden hiddenAt(size_t column) const { return hidden_[column + hidden_.size() - columns_.size()]; }
  bool isSameInPartition(size_t column) const;
  Value partitionValue(size_t column, const Partition& partition) const;
  Value fileValue(size_t column, const FileInScan& file) const;
  std::vector<FileInScan> selectFiles(std::span<const size_t> selected, const ScanSpec& spec) const;
  std::unique_ptr<TableScan> scanPartitions(std::span<const size_t> partitions, ScanSpec spec,
                                            QueryContext& query) const;
  TableFile describe(const FileInScan& file, std::span<const size_t> columns) const;

  std::vector<PartitionFilesPtr> allFiles() const;
  uint64_t hashOfNames() const;
  std::vector<PartitionFilesPtr> filesForEstimates() const;
  const Sample& sample() const;
  ColumnEstimate estimateKey(size_t key) const;
  ColumnEstimate estimateData(size_t column) const;

  TableName name_;
  // Data columns, keys, hidden columns.
  std::vector<ColumnSchema> columns_;
  size_t dataColumns_ = 0;
  std::vector<Hidden> hidden_;

  mutable std::recursive_mutex mutex_;
  mutable std::optional<std::vector<Partition>> partitions_;
  mutable std::vector<PartitionFilesPtr> listed_;
  mutable std::string version_;
  mutable std::string estimatesVersion_;
  mutable std::optional<Sample> sample_;
  mutable std::optional<double> rows_;
  mutable std::unordered_map<size_t, ColumnEstimate> estimates_;
};

// Whether an error is about one file, which something optional can then do without.
bool isAboutFile(const Error& error);

// The name of the table that "t$partitions" describes; nothing for any other name.
std::optional<TableName> partitionedTableOf(const TableName& name);
// A row for each of the table's partitions; null if it has no keys.
std::shared_ptr<const ConnectorTable> makePartitionsTable(TableName name, const FileTable& table);

}  // namespace rubato
