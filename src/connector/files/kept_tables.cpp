#include "connector/files/kept_tables.h"

namespace rubato {
namespace {

// Tables hold on to their footers, beyond the limit of the footer cache.
constexpr size_t kMaxEntries = 1024;
constexpr size_t kMaxEntriesOfTable = kMaxEntries / 4;

bool isUnchanged(const FileEntry& entry) {
  const std::optional<FileEntry> now = defaultFileSystem()->find(entry.path);
  return now && now->version == entry.version && now->changedNanos == entry.changedNanos;
}

}  // namespace

std::shared_ptr<const ConnectorTable> KeptTables::find(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto found = byName_.find(name);
  if (found == byName_.end()) return nullptr;
  const std::shared_ptr<const OpenedTable> kept = found->second;
  lock.unlock();
  if (std::ranges::all_of(kept->basis, isUnchanged)) return kept->table;
  lock.lock();
  byName_.erase(name);
  return nullptr;
}

void KeptTables::keep(const std::string& name, OpenedTable opened,
                      std::chrono::system_clock::time_point listed) {
  const auto showsChanges = [&](const FileEntry& entry) {
    const std::chrono::nanoseconds changed(entry.changedNanos);
    return changed.count() != 0 && changed < listed.time_since_epoch() && !mayChangeUnseen(entry, listed);
  };
  if (opened.basis.size() > kMaxEntriesOfTable || !std::ranges::all_of(opened.basis, showsChanges)) return;
  const std::scoped_lock lock(mutex_);
  if (entries_ + opened.basis.size() > kMaxEntries) {
    byName_.clear();
    entries_ = 0;
  }
  entries_ += opened.basis.size();
  byName_[name] = std::make_shared<const OpenedTable>(std::move(opened));
}

}  // namespace rubato
