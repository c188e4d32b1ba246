#include "connector/files/recent_tables.h"

#include "connector/files/footer_cache.h"

namespace rubato {
namespace {

// A table keeps its footers in memory, beyond the footer cache's bound.
constexpr size_t kMaxTables = 128;
constexpr size_t kMaxFiles = 16;

bool isUnchanged(const FileEntry& known) {
  const std::optional<FileEntry> now = defaultFileSystem()->find(known.path);
  return now && now->version == known.version && now->changedNanos == known.changedNanos;
}

// False, and nothing is added, if a later change to it might not show.
bool addSource(const std::string& path, RecentTables::Sources& sources) {
  std::optional<FileEntry> entry = defaultFileSystem()->find(path);
  if (!entry || entry->changedNanos == 0 || mayChangeUnseen(*entry)) return false;
  sources.push_back(*std::move(entry));
  return true;
}

bool addFiles(const std::string& folder, RecentTables::Sources& sources) {
  const std::vector<FileEntry> files = defaultFileSystem()->listNames(folder);
  return files.size() <= kMaxFiles && std::ranges::all_of(files, [&](const FileEntry& file) {
           return addSource(file.path, sources) && !sources.back().isFolder;
         });
}

}  // namespace

std::shared_ptr<const FileTable> RecentTables::find(const TableName& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name.table);
  if (found == entries_.end() || found->second.table->name() != name) return nullptr;
  if (std::ranges::all_of(found->second.sources, isUnchanged)) return found->second.table;
  entries_.erase(found);
  return nullptr;
}

RecentTables::Sources RecentTables::rootSources() const {
  Sources sources;
  if (localPath(root_)) addSource(root_, sources);
  return sources;
}

void RecentTables::addTableSources(const std::string& path, Sources& sources) {
  if (sources.empty()) return;
  if (!addSource(path, sources) || (sources.back().isFolder && !addFiles(path, sources))) sources.clear();
}

std::shared_ptr<const FileTable> RecentTables::keep(std::shared_ptr<const FileTable> table, Sources sources) {
  if (sources.empty()) return table;
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == kMaxTables) entries_.clear();
  entries_[table->name().table] = {table, std::move(sources)};
  return table;
}

}  // namespace rubato
