#include "connector/files/footer_cache.h"

#include <chrono>
#include <list>
#include <unordered_map>

#include "base/text.h"

namespace rubato {
namespace {

constexpr size_t kCacheBytes = size_t{256} << 20;
// Footers do not know their size in memory, so it is guessed from their shape.
constexpr size_t kBytesPerFile = 4096;
constexpr size_t kBytesPerColumnChunk = 512;

// File times advance in ticks, so a file this fresh could change again and keep its times.
bool mayChangeUnseen(const ListedFile& file) {
  constexpr std::chrono::milliseconds kTick{20};
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::abs(now - std::chrono::nanoseconds(file.changedNanos)) < kTick;
}

// Keeps one version of each path, and drops the least recently used.
class FooterCache {
 public:
  KnownFilePtr find(const ListedFile& file) {
    const std::scoped_lock lock(mutex_);
    const auto found = byPath_.find(file.path);
    if (found == byPath_.end()) return nullptr;
    const Entry& entry = *found->second;
    if (entry.file->data().version != file.version || entry.changedNanos != file.changedNanos) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return entry.file;
  }

  void store(const KnownFilePtr& file, int64_t changedNanos) {
    const DataFile& data = file->data();
    const size_t chunks = file->columns().size() * (data.footer->groupCount() + 1);
    const std::scoped_lock lock(mutex_);
    if (const auto old = byPath_.find(data.path); old != byPath_.end()) erase(old->second);
    entries_.push_front({file, changedNanos, kBytesPerFile + chunks * kBytesPerColumnChunk});
    byPath_.emplace(data.path, entries_.begin());
    bytes_ += entries_.front().bytes;
    while (bytes_ > kCacheBytes) erase(std::prev(entries_.end()));
  }

 private:
  struct Entry {
    KnownFilePtr file;
    int64_t changedNanos;
    size_t bytes;
  };
  using Position = std::list<Entry>::iterator;

  void erase(Position entry) {
    bytes_ -= entry->bytes;
    byPath_.erase(entry->file->data().path);
    entries_.erase(entry);
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, Position> byPath_;
  size_t bytes_ = 0;
};

}  // namespace

KnownFile::KnownFile(DataFile data)
    : data_(std::move(data)), columns_(data_.footer->columns()), summaries_(columns_.size()) {
  for (ColumnSchema& column : columns_) column.name = asciiLower(column.name);
  for (size_t group = 0; group < data_.footer->groupCount(); ++group) rows_ += data_.footer->groupRows(group);
}

const ColumnSummary& KnownFile::summary(size_t column) const {
  const std::scoped_lock lock(mutex_);
  if (!summaries_[column]) summaries_[column] = std::make_unique<ColumnSummary>(summarize(column));
  return *summaries_[column];
}

ColumnSummary KnownFile::summarize(size_t column) const try {
  std::vector<ColumnSummary> groups;
  for (size_t group = 0; group < data_.footer->groupCount(); ++group) {
    ValueSummary values = data_.footer->groupSummary(group, column);
    const uint64_t rows = data_.footer->groupRows(group);
    const uint64_t nulls = values.mayHaveValues ? std::min(values.nullCount.value_or(0), rows) : rows;
    groups.push_back({static_cast<double>(rows), static_cast<double>(nulls), std::move(values.min),
                      std::move(values.max), values.distinctValues});
  }
  return combineSummaries(groups);
} catch (...) {
  rethrowNamingFile(data_.path);
}

KnownFilePtr loadFooter(const ListedFile& file) {
  static FooterCache cache;
  if (KnownFilePtr known = cache.find(file)) return known;
  const bool cacheable = !mayChangeUnseen(file);
  const MemoryScope outlivesQuery(MemoryPool::process());
  auto known = std::make_shared<const KnownFile>(readDataFile(file.path));
  if (cacheable) cache.store(known, file.changedNanos);
  return known;
}

}  // namespace rubato
