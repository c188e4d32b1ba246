// Columns, partitions and scans. Estimates and versions are in file_estimates.cpp.
#include "connector/files/file_table.h"

#include <numeric>

#include "connector/files/constant_pruning.h"
#include "connector/files/gradual_scan.h"
#include "connector/files/listing.h"
#include "type/time_zone.h"

namespace rubato {
namespace {

constexpr int kFileTimePrecision = 3;
// Up to here, a scan reads all footers first, and so can cut its splits evenly.
constexpr size_t kMaxPartitionsPlanned = 128;

// The scan core only borrows its files.
class OwningScan final : public TableScan {
 public:
  OwningScan(std::vector<TableFile> files, ScanSpec spec, QueryContext& query)
      : files_(std::move(files)), scan_(scanFiles(files_, std::move(spec), query)) {}

  size_t splitCount() const override { return scan_->splitCount(); }
  std::unique_ptr<SplitReader> makeReader() const override { return scan_->makeReader(); }

 private:
  std::vector<TableFile> files_;
  std::unique_ptr<TableScan> scan_;
};

// Makes the spec's fields count among the columns returned, which ascend, so that each of many files needs
// sources only for those.
std::vector<size_t> renumberFields(ScanSpec& spec) {
  std::vector<size_t> columns;
  columns.reserve(spec.fields.size());
  for (const FieldSpec& field : spec.fields) columns.push_back(field.index);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  for (FieldSpec& field : spec.fields)
    field.index = std::ranges::lower_bound(columns, field.index) - columns.begin();
  return columns;
}

DomainsByColumn domainsByColumn(const ScanSpec& spec) {
  DomainsByColumn domains;
  for (ColumnDomain& found : domainsOf(makeAnd(spec.filters))) {
    const FieldSpec& field = spec.fields[positionOf(found.column.id, spec.columns)];
    if (field.path.empty()) domains.emplace(field.index, std::move(found.domain));
  }
  return domains;
}

bool precedes(const Partition& a, const Partition& b) {
  return std::ranges::lexicographical_compare(a.keys, b.keys, [](const Value& x, const Value& y) {
    return x.isNull() || y.isNull() ? x.isNull() && !y.isNull() : x.compare(y) < 0;
  });
}

}  // namespace

struct FileTable::FileInScan {
  const Partition* partition;
  // The table keeps it.
  const PartitionFiles* files;
  size_t index;

  const FileEntry& entry() const { return files->files()[index]; }
};

void FileTable::setColumns(std::vector<ColumnSchema> data, std::span<const ColumnSchema> keys,
                           bool bucketed) {
  dataColumns_ = data.size();
  columns_ = std::move(data);
  for (const ColumnSchema& key : keys) columns_.emplace_back(key).partitionKey = true;
  addHidden(Hidden::kPath, "$path", Type::varchar());
  if (bucketed) addHidden(Hidden::kBucket, "$bucket", Type::integer());
  addHidden(Hidden::kFileSize, "$file_size", Type::bigint());
  addHidden(Hidden::kFileModifiedTime, "$file_modified_time", Type::timestampWithZone(kFileTimePrecision));
  if (!keys.empty()) addHidden(Hidden::kPartition, "$partition", Type::varchar());
}

void FileTable::addHidden(Hidden kind, std::string name, Type type) {
  if (std::ranges::count(columns_, name, &ColumnSchema::name) > 0) return;
  columns_.push_back({.name = std::move(name), .type = std::move(type), .hidden = true});
  hidden_.push_back(kind);
}

const std::vector<Partition>& FileTable::partitions() const {
  const std::scoped_lock lock(mutex_);
  if (!partitions_) {
    partitions_ = findPartitions();
    listed_.resize(partitions_->size());
  }
  return *partitions_;
}

std::vector<size_t> FileTable::extremePartitions() const {
  const std::vector<Partition>& all = partitions();
  if (all.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax_element(all, precedes);
  return {static_cast<size_t>(least - all.begin()), static_cast<size_t>(greatest - all.begin())};
}

std::vector<PartitionFilesPtr> FileTable::filesOf(std::span<const size_t> partitions) const {
  std::unique_lock lock(mutex_);
  std::vector<size_t> unlisted;
  std::ranges::copy_if(partitions, std::back_inserter(unlisted), [&](size_t i) { return !listed_[i]; });
  if (!unlisted.empty()) {
    lock.unlock();
    std::vector<PartitionFilesPtr> found = listPartitions(unlisted);
    lock.lock();
    for (size_t i = 0; i < unlisted.size(); ++i) {
      if (!listed_[unlisted[i]]) listed_[unlisted[i]] = std::move(found[i]);
    }
  }
  std::vector<PartitionFilesPtr> files;
  files.reserve(partitions.size());
  for (const size_t partition : partitions) files.push_back(listed_[partition]);
  return files;
}

bool FileTable::isListed(size_t partition) const {
  const std::scoped_lock lock(mutex_);
  return listed_[partition] != nullptr;
}

std::vector<PartitionFilesPtr> FileTable::allFiles() const {
  std::vector<size_t> all(partitions().size());
  std::iota(all.begin(), all.end(), 0);
  return filesOf(all);
}

bool FileTable::isSameInPartition(size_t column) const {
  return columns_[column].hidden ? hiddenAt(column) == Hidden::kPartition : column >= dataColumns_;
}

Value FileTable::partitionValue(size_t column, const Partition& partition) const {
  return columns_[column].hidden ? Value::varchar(partition.name) : partition.keys[column - dataColumns_];
}

Value FileTable::fileValue(size_t column, const FileInScan& file) const {
  if (isSameInPartition(column)) return partitionValue(column, *file.partition);
  const FileEntry& entry = file.entry();
  switch (hiddenAt(column)) {
    case Hidden::kPath:
      return Value::varchar(entry.path);
    case Hidden::kBucket:
      return Value::ofInteger(Type::integer(), file.files->bucketOf(file.index));
    case Hidden::kFileSize:
      return Value::bigint(static_cast<int64_t>(entry.version.size));
    default:
      const int64_t millis = floorDiv(entry.version.modifiedNanos, int64_t{1'000'000});
      return Value::ofInteger(columns_[column].type, ZonedTimestamp{{millis * kMicrosPerMilli}}.pack());
  }
}

std::vector<size_t> FileTable::selectPartitions(const ScanSpec& spec) const {
  const std::vector<Partition>& all = partitions();
  return pruneByConstants(
      spec, all.size(), [&](size_t column) { return isSameInPartition(column); },
      [&](size_t column, size_t partition) { return partitionValue(column, all[partition]); });
}

std::vector<FileTable::FileInScan> FileTable::selectFiles(std::span<const size_t> selected,
                                                          const ScanSpec& spec) const {
  const bool bucketed = std::ranges::count(hidden_, Hidden::kBucket) > 0;
  const DomainsByColumn domains = bucketed ? domainsByColumn(spec) : DomainsByColumn();
  std::vector<FileInScan> files;
  const std::vector<PartitionFilesPtr> listings = filesOf(selected);
  for (size_t at = 0; at < selected.size(); ++at) {
    const Partition* partition = &partitions()[selected[at]];
    const PartitionFilesPtr& listed = listings[at];
    const std::vector<bool> mayHold = listed->mayHold(domains);
    for (size_t i = 0; i < listed->files().size(); ++i) {
      if (mayHold.empty() || mayHold[i]) files.push_back({partition, listed.get(), i});
    }
  }
  if (std::ranges::none_of(spec.fields,
                           [&](const FieldSpec& field) { return columns_[field.index].hidden; })) {
    return files;
  }
  const std::vector<size_t> kept = pruneByConstants(
      spec, files.size(), [&](size_t column) { return column >= dataColumns_; },
      [&](size_t column, size_t file) { return fileValue(column, files[file]); });
  for (size_t i = 0; i < kept.size(); ++i) files[i] = files[kept[i]];
  files.resize(kept.size());
  return files;
}

TableFile FileTable::describe(const FileInScan& file, std::span<const size_t> columns) const {
  const size_t stored = std::ranges::lower_bound(columns, dataColumns_) - columns.begin();
  TableFile described = file.files->describe(*file.files->footer(file.index), columns.first(stored));
  for (const size_t column : columns.subspan(stored)) described.columns.emplace_back(fileValue(column, file));
  return described;
}

std::unique_ptr<TableScan> FileTable::scan(ScanSpec spec, QueryContext& query) const {
  const std::vector<size_t> selected = selectPartitions(spec);
  if (selected.size() <= kMaxPartitionsPlanned || hasFewPartitions())
    return scanPartitions(selected, std::move(spec), query);
  return makeGradualScan(selected.size(), [this, selected, spec, &query](size_t first, size_t count) {
    return scanPartitions(std::span(selected).subspan(first, count), spec, query);
  });
}

std::unique_ptr<TableScan> FileTable::scanPartitions(std::span<const size_t> partitions, ScanSpec spec,
                                                     QueryContext& query) const {
  const std::vector<FileInScan> selected = selectFiles(partitions, spec);
  const std::vector<size_t> columns = renumberFields(spec);
  std::vector<TableFile> files(selected.size());
  forEachFileTask(selected.empty() ? std::string_view() : selected.front().entry().path, selected.size(),
                  [&](size_t i) { files[i] = describe(selected[i], columns); });
  return std::make_unique<OwningScan>(std::move(files), std::move(spec), query);
}

bool isAboutFile(const Error& error) {
  return errorKind(error.code()) != "INSUFFICIENT_RESOURCES" && error.code() != ErrorCode::kUserCanceled;
}

}  // namespace rubato
