// What planning asks of a FileTable. With many partitions, only version() looks into more than two.
#include <unordered_set>

#include "connector/files/file_table.h"
#include "connector/files/listing.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

uint64_t mixed(uint64_t hash, uint64_t part) { return hashInt64(hash ^ part) + 1; }
uint64_t mixed(uint64_t hash, const std::string& text) { return mixed(hash, std::hash<std::string>()(text)); }

uint64_t mixed(uint64_t hash, const FileEntry& file) {
  hash = mixed(hash, file.path);
  for (const uint64_t part :
       {file.version.size, file.version.inode, static_cast<uint64_t>(file.version.modifiedNanos),
        static_cast<uint64_t>(file.changedNanos)}) {
    hash = mixed(hash, part);
  }
  return hash;
}

// Runs something that estimates can do without. A scan that needs the same files reports the error.
bool succeeds(FunctionRef<void()> action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (!isAboutFile(error)) throw;
    return false;
  }
}

struct FileOfPartition {
  PartitionFilesPtr partition;
  size_t index;

  const FileEntry& entry() const { return partition->files()[index]; }
};

// Evenly spaced, with the first and the last.
std::vector<FileOfPartition> spread(std::vector<FileOfPartition> files, size_t count) {
  if (files.size() <= count) return files;
  for (size_t i = 0; i < count; ++i) files[i] = files[i * (files.size() - 1) / (count - 1)];
  files.resize(count);
  return files;
}

ColumnSummary summaryOf(const PartitionFiles& partition, const KnownFile& file, size_t column,
                        const Type& type) {
  const ColumnSource source = partition.describe(file, {&column, 1}).columns.front();
  if (std::holds_alternative<Value>(source)) return {.rows = file.rows(), .nulls = file.rows()};
  ColumnSummary summary = file.summary(std::get<size_t>(source));
  const Type& stored = file.columns()[std::get<size_t>(source)].type;
  if (stored == type) return summary;
  // Writers differ in these, and the values are the same.
  const bool sameValues = (stored.isInteger() && type.isInteger()) || (stored.isText() && type.isText());
  for (std::optional<Value>* bound : {&summary.min, &summary.max}) {
    if (!*bound) continue;
    *bound = !sameValues     ? std::optional<Value>()
             : type.isText() ? Value::ofString(type, (*bound)->asString())
                             : Value::ofInteger(type, (*bound)->asInt64());
  }
  return summary;
}

}  // namespace

uint64_t FileTable::hashOfNames() const {
  uint64_t hash = definitionHash();
  for (const Partition& partition : partitions()) hash = mixed(hash, partition.name);
  return hash;
}

std::string FileTable::version() const {
  const std::scoped_lock lock(mutex_);
  if (!version_.empty()) return version_;
  uint64_t hash = hashOfNames();
  for (const PartitionFilesPtr& partition : allFiles()) {
    hash = mixed(hash, partition->definitionHash());
    for (const FileEntry& file : partition->files()) hash = mixed(hash, file);
  }
  return version_ = fmt::format("{:016x}", hash);
}

std::string FileTable::estimatesVersion() const {
  const std::scoped_lock lock(mutex_);
  if (estimatesVersion_.empty() &&
      !(hasFewPartitions() && succeeds([&] { estimatesVersion_ = version(); }))) {
    estimatesVersion_ = fmt::format("{:016x}", hashOfNames());
  }
  return estimatesVersion_;
}

// Partitions that a scan has listed serve as well as any, and then no others are touched.
std::vector<PartitionFilesPtr> FileTable::filesForEstimates() const {
  std::vector<PartitionFilesPtr> listed = listed_;
  std::erase(listed, nullptr);
  return listed.empty() ? filesOf(extremePartitions()) : listed;
}

const FileTable::Sample& FileTable::sample() const {
  if (sample_) return *sample_;
  std::vector<PartitionFilesPtr> listed;
  succeeds([&] { listed = hasFewPartitions() ? allFiles() : filesForEstimates(); });
  std::vector<FileOfPartition> files;
  double listedBytes = 0;
  for (const PartitionFilesPtr& partition : listed) {
    for (size_t i = 0; i < partition->files().size(); ++i) {
      listedBytes += static_cast<double>(files.emplace_back(partition, i).entry().version.size);
    }
  }
  files = spread(std::move(files), hasFewPartitions() ? footersForEstimates() : 2);
  std::vector<KnownFilePtr> footers(files.size());
  forEachFileTask(
      files.empty() ? std::string_view() : files.front().entry().path, files.size(),
      [&](size_t i) { succeeds([&] { footers[i] = files[i].partition->footer(files[i].index); }); });

  Sample result;
  double sampledBytes = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!footers[i]) continue;
    result.rows += footers[i]->rows();
    sampledBytes += static_cast<double>(files[i].entry().version.size);
    result.files.emplace_back(files[i].partition, footers[i]);
  }
  if (sampledBytes > 0) {
    result.scale = listedBytes / sampledBytes * static_cast<double>(partitions().size()) /
                   static_cast<double>(listed.size());
  }
  return sample_.emplace(std::move(result));
}

double FileTable::estimateRows() const {
  const std::scoped_lock lock(mutex_);
  const auto isListed = [](const PartitionFilesPtr& files) { return files != nullptr; };
  if (!rows_ && !hasFewPartitions() && std::ranges::none_of(listed_, isListed)) rows_ = recordedRows();
  if (!rows_) {
    // The partitions that were not looked into are unlikely to be empty.
    const size_t least = hasFewPartitions() ? 0 : partitions().size();
    rows_ = std::max(sample().rows * sample().scale, static_cast<double>(least));
  }
  return *rows_;
}

ColumnEstimate FileTable::estimateColumn(size_t index) const {
  if (columns_[index].hidden) return {};
  const std::scoped_lock lock(mutex_);
  if (const auto found = estimates_.find(index); found != estimates_.end()) return found->second;
  return estimates_[index] = index < dataColumns_ ? estimateData(index) : estimateKey(index - dataColumns_);
}

ColumnEstimate FileTable::estimateKey(size_t key) const {
  ColumnEstimate estimate;
  std::unordered_set<size_t> distinct;
  for (const Partition& partition : partitions()) {
    const Value& value = partition.keys[key];
    if (value.isNull()) {
      estimate.nullFraction += 1.0 / static_cast<double>(partitions().size());
      continue;
    }
    distinct.insert(value.hash());
    if (!estimate.min || value.compare(*estimate.min) < 0) estimate.min = value;
    if (!estimate.max || value.compare(*estimate.max) > 0) estimate.max = value;
  }
  estimate.distinctValues = distinct.size();
  return estimate;
}

ColumnEstimate FileTable::estimateData(size_t column) const {
  const Sample& known = sample();
  std::vector<ColumnSummary> parts;
  parts.reserve(known.files.size());
  for (const auto& [partition, file] : known.files) {
    succeeds([&] { parts.push_back(summaryOf(*partition, *file, column, columns_[column].type)); });
  }
  if (parts.empty()) return {};
  const ColumnSummary all = scaleSummary(combineSummaries(parts), known.scale);
  return {all.min, all.max, all.distinctValues, all.rows > 0 ? all.nulls / all.rows : 0};
}

}  // namespace rubato
