// Rows wait in a buffer for their partition and bucket. One that gathers many gets an open file, of which
// there are only so many. When the buffers are full, the largest is written as a file of its own.
#include "connector/hive/write/table_writer.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <mutex>
#include <numeric>

#include "connector/hive/bucketing.h"
#include "connector/hive/partition_names.h"
#include "connector/hive/write/statement_id.h"
#include "connector/hive/write/table_definition.h"
#include "exec/sort_rows.h"
#include "format/write/file_writer.h"
#include "type/time_zone.h"
#include "type/value_text.h"
#include "vector/row_order.h"
#include "vector/vector_builder.h"

namespace rubato::hive {
namespace {

// Fewer rows than this are not worth a call to a file's writer, or an open file.
constexpr uint32_t kDirectRows = 1024;
constexpr uint32_t kOpeningRows = 32 << 10;
constexpr size_t kMostTargets = 100'000;

FileWriterOptions fileOptions(const TableRecord& table, const Warehouse& warehouse,
                              const WriteSession& session) {
  constexpr size_t kSharedGroupBytes = 16 << 20;
  const FileFormat format = table.storage.format.fileFormat();
  const auto chosen = session.properties.find("hive.compression_codec");
  FileWriterOptions options;
  options.codec =
      codecOf(chosen == session.properties.end() ? warehouse.writing.codec : chosen->second, format);
  if (!table.partitionColumns.empty() || table.storage.buckets) options.groupBytes = kSharedGroupBytes;
  options.bloomColumns = commaSeparated(
      parameter(table.parameters, format == FileFormat::kOrc ? kOrcBloomColumns : kParquetBloomColumns));
  const std::optional<double> fpp =
      parseFloating(parameter(table.parameters, kOrcBloomFpp), Type::doublePrecision());
  if (fpp && *fpp > 0 && *fpp < 1) options.bloomFalsePositives = *fpp;
  options.negativeFractions = warehouse.writing.recordsInFolders;
  // A Hive Metastore suggests readers as old as Hive 3.
  options.legacyTypes = warehouse.writing.thriftMetastore;
  if (!warehouse.reading.parquetTimeZone.empty())
    options.legacyZone = requireZone(warehouse.reading.parquetTimeZone);
  return options;
}

// The rows of a batch, by their values in some columns and their bucket.
class RowGroups {
 public:
  RowGroups(std::span<const VectorPtr> keys, std::span<const uint32_t> buckets) : rows_(buckets.size()) {
    const uint32_t count = buckets.size();
    PodVector<uint64_t> hashes(count);
    std::ranges::transform(buckets, hashes.begin(), hashInt64);
    for (const VectorPtr& key : keys) hashRows(*key, hashes.data(), true);
    const auto same = [&](uint32_t a, uint32_t b) {
      return hashes[a] == hashes[b] && buckets[a] == buckets[b] &&
             std::ranges::all_of(keys, [&](const VectorPtr& key) {
               return key->leafRow(a) == key->leafRow(b) || compareRows(*key, a, *key, b) == 0;
             });
    };
    constexpr uint32_t kFree = UINT32_MAX;
    const uint32_t mask = std::bit_ceil(2 * count) - 1;
    PodVector<uint32_t> firstRows(mask + 1, kFree);
    PodVector<uint32_t> groups(count);
    for (uint32_t row = 0; row < count; ++row) {
      uint32_t slot = hashes[row] & mask;
      while (firstRows[slot] != kFree && !same(firstRows[slot], row)) slot = (slot + 1) & mask;
      if (firstRows[slot] == kFree) {
        firstRows[slot] = row;
        groups[row] = ends_.size();
        ends_.push_back(0);
      }
      groups[row] = groups[firstRows[slot]];
      ++ends_[groups[row]];
    }
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0U);
    for (uint32_t row = 0; row < count; ++row) rows_[ends_[groups[row]]++] = row;
  }

  size_t size() const { return ends_.size(); }
  Rows operator[](size_t group) const {
    return rows_.first(ends_[group]).subspan(group == 0 ? 0 : ends_[group - 1]);
  }

 private:
  PodVector<uint32_t> rows_;
  std::vector<uint32_t> ends_;
};

// One open file at a time.
struct Lane {
  std::mutex mutex;
  size_t worker = 0;
  std::unique_ptr<FileWriter> file;
};

// One bucket of one partition.
struct Target {
  StagedPartition* partition = nullptr;
  uint32_t bucket = 0;
  std::mutex mutex;
  std::vector<VectorBuilder> buffer;
  std::atomic<uint32_t> bufferedRows = 0;
  std::vector<std::unique_ptr<Lane>> lanes;
};

class BufferingWriter final : public TableWriter {
 public:
  BufferingWriter(const TableRecord& table, std::span<const ColumnSchema> columns, const Warehouse& warehouse,
                  const WriteSession& session, std::string statementId, Staging staging)
      : table_(table),
        dataColumns_(columns.begin(), columns.end() - table.partitionColumns.size()),
        warehouse_(warehouse),
        query_(session.query),
        options_(fileOptions(table, warehouse, session)),
        statementId_(std::move(statementId)),
        staging_(std::move(staging)),
        buffers_(MemoryPool::make("The table's writer", query_.memory())) {
    if (!table.storage.buckets) return;
    for (const std::string& name : table.storage.buckets->columns) bucketKeys_.push_back(indexOf(name));
    for (const SortColumn& key : table.storage.buckets->sortedBy)
      sortKeys_.emplace_back(indexOf(key.name), key.ascending);
  }

  void append(size_t worker, const Batch& batch) override {
    const std::span<const VectorPtr> columns = batch.load();
    const std::span<const VectorPtr> keys = columns.subspan(dataColumns_.size());
    const Batch data({columns.begin(), keys.begin()}, batch.rows());
    if (keys.empty() && bucketKeys_.empty()) {
      add(targetOf("", 0), worker, data, std::nullopt);
    } else {
      const PodVector<uint32_t> buckets = bucketsOf(data);
      const RowGroups groups(keys, buckets.first(buckets.size()));
      for (size_t i = 0; i < groups.size(); ++i) {
        const uint32_t first = groups[i].front();
        add(targetOf(partitionOf(keys, first), buckets[first]), worker, data,
            groups.size() == 1 ? std::nullopt : std::optional(groups[i]));
      }
    }
    while (buffers_->used() > warehouse_.writing.bufferBytes) {
      Target* target = nextToEmpty();
      if (!target) break;
      makeRoom(*target, worker);
    }
  }

  std::vector<StagedPartition> finish() override {
    std::vector<Target*> targets;
    std::vector<std::pair<Target*, Lane*>> lanes;
    for (auto& [key, target] : targets_) {
      targets.push_back(&target);
      for (const auto& lane : target.lanes) lanes.emplace_back(&target, lane.get());
    }
    extraLanes_ = SIZE_MAX / 2;
    query_.parallelFor(targets.size(), [&](size_t worker, size_t i) { emptyBuffer(*targets[i], worker); });
    query_.parallelFor(lanes.size(),
                       [&](size_t /*worker*/, size_t i) { closeFile(*lanes[i].first, *lanes[i].second); });
    std::vector<StagedPartition> partitions;
    partitions.reserve(partitions_.size());
    for (auto& [name, partition] : partitions_) partitions.push_back(std::move(partition));
    return partitions;
  }

 private:
  size_t indexOf(const std::string& name) const {
    const auto found = std::ranges::find(dataColumns_, name, &ColumnSchema::name);
    if (found == dataColumns_.end())
      fail(ErrorCode::kHiveInvalidMetadata,
           "Table '{}' is bucketed or sorted by '{}', which is no data column of it", table_.name, name);
    return found - dataColumns_.begin();
  }

  PodVector<uint32_t> bucketsOf(const Batch& data) const {
    PodVector<uint32_t> buckets(data.rows(), 0);
    std::vector<VectorPtr> keys;
    keys.reserve(bucketKeys_.size());
    for (const size_t key : bucketKeys_) keys.push_back(data.column(key));
    if (!keys.empty()) computeBuckets(*table_.storage.buckets, keys, {buckets.data(), buckets.size()});
    return buckets;
  }

  std::string partitionOf(std::span<const VectorPtr> keys, uint32_t row) const {
    std::vector<std::string> values;
    for (const VectorPtr& key : keys) {
      const std::string& text = values.emplace_back(partitionValueText(key->valueAt(row)));
      // Trino's rule, since metastores lose other characters. A folder alone can hold any but NUL.
      const bool anyText = warehouse_.writing.recordsInFolders;
      if (std::ranges::any_of(text, [&](uint8_t c) { return anyText ? c == 0 : c < 0x20 || c > 0x7E; })) {
        fail(ErrorCode::kHiveInvalidPartitionValue,
             "Hive partition keys can only contain printable ASCII characters (0x20 - 0x7E). Invalid value: "
             "{}",
             toSqlLiteral(Value::ofString(Type::varbinary(), text)));
      }
    }
    return partitionName(table_.partitionColumns, values);
  }

  Target& targetOf(const std::string& partition, uint32_t bucket) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, added] = targets_.try_emplace({partition, bucket});
    if (targets_.size() > kMostTargets) {
      fail(ErrorCode::kHiveTooManyOpenPartitions, "Exceeded limit of {} partitions/buckets in one statement",
           kMostTargets);
    }
    if (added) {
      entry->second.partition = &partitions_.try_emplace(partition, StagedPartition{partition}).first->second;
      entry->second.bucket = bucket;
    }
    return entry->second;
  }

  // Without `rows`, all of them.
  void add(Target& target, size_t worker, const Batch& data, std::optional<Rows> rows) {
    const uint32_t count = rows ? rows->size() : data.rows();
    std::unique_lock lock(target.mutex);
    if (!target.lanes.empty() && target.bufferedRows == 0 && count >= kDirectRows) {
      Lane& lane = laneOf(target, worker);
      lock.unlock();
      return write(target, lane, rows ? data.take(*rows) : data);
    }
    addToBuffer(target, data, rows);
    if (target.bufferedRows < (target.lanes.empty() ? kOpeningRows : kBatchRows) || !sortKeys_.empty())
      return;
    if (target.lanes.empty()) {
      if (openTargets_++ >= warehouse_.writing.maxOpenWriters) return;
      addLane(target, worker);
    }
    lock.unlock();
    emptyBuffer(target, worker);
  }

  void addToBuffer(Target& target, const Batch& data, std::optional<Rows> rows) const {
    const MemoryScope scope(buffers_);
    if (target.buffer.empty()) {
      for (const ColumnSchema& column : dataColumns_) target.buffer.emplace_back(column.type);
    }
    for (size_t i = 0; i < data.width(); ++i) {
      rows ? target.buffer[i].append(*data.column(i), *rows) : target.buffer[i].append(*data.column(i));
    }
    target.bufferedRows += rows ? rows->size() : data.rows();
  }

  static Lane& addLane(Target& target, size_t worker) {
    Lane& lane = *target.lanes.emplace_back(std::make_unique<Lane>());
    lane.worker = worker;
    return lane;
  }

  // Workers that meet in a large partition get a file each.
  Lane& laneOf(Target& target, size_t worker) {
    const auto own = std::ranges::find(target.lanes, worker, &Lane::worker);
    if (own != target.lanes.end()) return **own;
    if (bucketKeys_.empty() && extraLanes_++ < 4 * query_.workers()) return addLane(target, worker);
    return *target.lanes[worker % target.lanes.size()];
  }

  Target* nextToEmpty() {
    const std::scoped_lock lock(mutex_);
    if (fullest_.empty()) {
      for (auto& [key, target] : targets_) {
        if (const uint32_t rows = target.bufferedRows) fullest_.emplace_back(rows, &target);
      }
      std::ranges::sort(fullest_);
      fullest_.erase(fullest_.begin(), fullest_.begin() + fullest_.size() * 3 / 4);
    }
    if (fullest_.empty()) return nullptr;
    Target* target = fullest_.back().second;
    fullest_.pop_back();
    return target;
  }

  // Rows that others are writing still take room. Waiting for that is better than a far smaller file.
  void makeRoom(Target& target, size_t worker) {
    const uint64_t rows = target.bufferedRows;
    if (const uint64_t leaving = leavingRows_; leaving > 4 * query_.workers() * rows)
      return leavingRows_.wait(leaving);
    leavingRows_ += rows;
    const absl::Cleanup done = [&] {
      leavingRows_ -= rows;
      leavingRows_.notify_all();
    };
    emptyBuffer(target, worker);
  }

  void emptyBuffer(Target& target, size_t worker) {
    std::unique_lock lock(target.mutex);
    if (target.bufferedRows == 0) return;
    Batch rows({}, target.bufferedRows.exchange(0));
    for (VectorBuilder& column : std::exchange(target.buffer, {})) rows.addColumn(column.finish());
    Lane once;
    Lane& lane = target.lanes.empty() ? once : laneOf(target, worker);
    lock.unlock();
    if (sortKeys_.empty()) {
      write(target, lane, rows);
    } else {
      writeSorted(target, lane, rows);
    }
    closeFile(target, once);
  }

  void writeSorted(const Target& target, Lane& lane, const Batch& rows) {
    std::vector<rubato::SortColumn> keys;
    keys.reserve(sortKeys_.size());
    // To Hive, NULL is the least value.
    for (const auto& [column, ascending] : sortKeys_)
      keys.emplace_back(rows.column(column), !ascending, ascending);
    const PodVector<uint32_t> order = sortRows(keys, rows.rows(), rows.rows(), query_);
    for (uint32_t begin = 0; begin < rows.rows(); begin += kBatchRows)
      write(target, lane, rows.take({order.data() + begin, std::min(kBatchRows, rows.rows() - begin)}));
  }

  void write(const Target& target, Lane& lane, const Batch& rows) {
    query_.checkCancelled();
    const std::scoped_lock lock(lane.mutex);
    if (!lane.file) lane.file = openFile(target);
    lane.file->append(rows);
    if (lane.file->bytes() >= warehouse_.writing.fileBytes) closeFile(target, lane);
  }

  std::unique_ptr<FileWriter> openFile(const Target& target) {
    const bool isOrc = table_.storage.format.fileFormat() == FileFormat::kOrc;
    StagedFile file{dataFileName(statementId_, fileCount_++,
                                 bucketKeys_.empty() ? std::nullopt : std::optional(target.bucket),
                                 isOrc ? "orc" : "parquet")};
    file.path = staging_(target.partition->name, file.name);
    std::unique_ptr<OutputFile> output = warehouse_.files.create(file.path, IfExists::kFail);
    {
      const std::scoped_lock lock(mutex_);
      target.partition->files.push_back(std::move(file));
    }
    return (isOrc ? makeOrcWriter : makeParquetWriter)(std::move(output), dataColumns_, options_);
  }

  void closeFile(const Target& target, Lane& lane) {
    const std::unique_ptr<FileWriter> file = std::move(lane.file);
    if (!file) return;
    file->close();
    const std::scoped_lock lock(mutex_);
    target.partition->rows += file->rows();
    target.partition->bytes += file->bytes();
  }

  TableRecord table_;
  std::vector<ColumnSchema> dataColumns_;
  Warehouse warehouse_;
  QueryContext& query_;
  FileWriterOptions options_;
  std::string statementId_;
  Staging staging_;
  MemoryPoolPtr buffers_;
  std::vector<size_t> bucketKeys_;
  // Each with whether it ascends.
  std::vector<std::pair<size_t, bool>> sortKeys_;

  std::atomic<uint32_t> fileCount_ = 0;
  std::atomic<uint64_t> leavingRows_ = 0;
  // These count attempts, so they can pass their limits.
  std::atomic<size_t> openTargets_ = 0;
  std::atomic<size_t> extraLanes_ = 0;

  std::mutex mutex_;
  std::map<std::string, StagedPartition> partitions_;
  std::map<std::pair<std::string, uint32_t>, Target> targets_;
  // The next buffers to empty, by their rows.
  std::vector<std::pair<uint32_t, Target*>> fullest_;
};

}  // namespace

std::unique_ptr<TableWriter> makeTableWriter(const TableRecord& table, std::span<const ColumnSchema> columns,
                                             const Warehouse& warehouse, const WriteSession& session,
                                             std::string statementId, TableWriter::Staging staging) {
  return std::make_unique<BufferingWriter>(table, columns, warehouse, session, std::move(statementId),
                                           std::move(staging));
}

Codec codecOf(std::string_view name, FileFormat format) {
  if (name == "LZ4" && format == FileFormat::kParquet)
    fail(ErrorCode::kHiveUnsupportedFormat, "Compression codec LZ4 not supported for Parquet");
  return name == "GZIP"     ? Codec::kGzip
         : name == "SNAPPY" ? Codec::kSnappy
         : name == "ZSTD"   ? Codec::kZstd
         : name == "LZ4"    ? Codec::kLz4Block
                            : Codec::kNone;
}

void checkIsWritableFormat(const TableRecord& table) {
  const FileFormat format = table.storage.format.fileFormat();
  if (format == FileFormat::kOrc || format == FileFormat::kParquet) return;
  fail(ErrorCode::kNotSupported,
       "Rubato writes rows only as ORC or PARQUET, and the format of table '{}' is {}", table.name,
       table.storage.format.name().empty() ? table.storage.format.serde : table.storage.format.name());
}

PartitionRecord newPartition(const TableRecord& table, const StagedPartition& staged) {
  PartitionRecord partition{partitionValues(staged.name), table.dataColumns, table.storage};
  partition.storage.location = joinPath(table.storage.location, staged.name);
  addStatistics(partition.parameters, {&staged, 1}, true);
  return partition;
}

void addStatistics(Parameters& parameters, std::span<const StagedPartition> added, bool fresh) {
  const auto add = [&](const std::string& key, auto amount) {
    std::optional<int64_t> total = fresh ? 0 : parseInteger(parameter(parameters, key));
    if (total < 0) return;
    for (const StagedPartition& partition : added) *total += std::invoke(amount, partition);
    parameters[key] = fmt::to_string(*total);
  };
  add("numRows", &StagedPartition::rows);
  add("totalSize", &StagedPartition::bytes);
  add("numFiles", [](const StagedPartition& partition) { return partition.files.size(); });
  // Or else Hive would answer queries from its statistics of columns.
  parameters.erase("COLUMN_STATS_ACCURATE");
}

}  // namespace rubato::hive
