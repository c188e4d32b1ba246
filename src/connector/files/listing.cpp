#include "connector/files/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/current_query.h"
#include "base/error.h"
#include "base/query_context.h"
#include "storage/io_task.h"

namespace rubato {
namespace {

constexpr std::string_view kAnyFolders = "**";

// Such as base_0000005 or delta_0000001_0000001_0000.
bool isAcidFolderName(std::string_view name) {
  constexpr size_t kIdDigits = 7;
  return std::ranges::any_of(std::array{"base_", "delta_", "delete_delta_"}, [&](std::string_view prefix) {
    if (!name.starts_with(prefix)) return false;
    const std::string_view id = name.substr(prefix.size());
    // Ids are padded with zeros, unlike a date.
    return id.starts_with('0') && std::min(id.find_first_not_of("0123456789"), id.size()) >= kIdDigits;
  });
}

bool holdsIcebergMetadata(const FileSystem& files, const std::string& folder) {
  return std::ranges::any_of(files.listNames(folder), [](const FileEntry& entry) {
    return entry.path.ends_with(".metadata.json") || entry.path.ends_with(".metadata.json.gz");
  });
}

// What kind of table a folder is that has this entry; "" if it does not tell.
std::string_view tableKindShownBy(const FileSystem& files, const FileEntry& entry) {
  const std::string_view name = baseName(entry.path);
  if (name == "_orc_acid_version" || (entry.isFolder && isAcidFolderName(name))) return "a Hive ACID";
  if (!entry.isFolder) return "";
  if (name == "_delta_log") return "a Delta Lake";
  if (name == ".hoodie") return "a Hudi";
  return name == "metadata" && holdsIcebergMetadata(files, entry.path) ? "an Iceberg" : "";
}

// Each folder's entries, by its path with a closing slash.
using FolderTree = std::map<std::string, std::vector<FileEntry>>;

// An object store lists a thousand files in one request, in whatever folders they lie.
FolderTree listTree(const FileSystem& files, const std::string& root) {
  FolderTree tree;
  const size_t rootLength = joinPath(root, "").size();
  for (FileEntry& file : files.listRecursively(root)) {
    size_t begin = rootLength;
    for (size_t end = 0; (end = file.path.find('/', begin)) != std::string::npos; begin = end + 1) {
      const bool isNew = tree.try_emplace(file.path.substr(0, end + 1)).second;
      if (isNew)
        tree[file.path.substr(0, begin)].push_back({.path = file.path.substr(0, end), .isFolder = true});
    }
    std::vector<FileEntry>& siblings = tree[file.path.substr(0, begin)];
    siblings.push_back(std::move(file));
  }
  return tree;
}

// Finds the files below a root that match a pattern, or lie in a folder that does, in one pass.
class Walk {
 public:
  Walk(const FileSystem& files, std::span<const std::string> pattern, const Confinement& confinement)
      : files_(files), pattern_(pattern), confinement_(confinement) {}

  FolderContents run(const std::string& root) {
    const bool wantsAll = pattern_.empty() || pattern_.front() == kAnyFolders;
    if (wantsAll && isObjectStore(root)) {
      confinement_.check(root);
      tree_ = listTree(files_, root);
    }
    visit(root, closed({0}));
    return std::move(found_);
  }

 private:
  // How many parts of the pattern the path so far may have used up.
  using Progress = std::set<size_t>;

  Progress closed(Progress progress) const {
    for (const size_t part : progress) {
      if (part < pattern_.size() && pattern_[part] == kAnyFolders) progress.insert(part + 1);
    }
    return progress;
  }

  Progress advance(const Progress& progress, const std::string& name) const {
    Progress next;
    for (const size_t part : progress) {
      if (part == pattern_.size() || pattern_[part] == kAnyFolders) {
        if (!isHiddenName(name)) next.insert(part);
      } else if ((!isHiddenName(name) || name[0] == pattern_[part][0]) &&
                 ::fnmatch(pattern_[part].c_str(), name.c_str(), 0) == 0) {
        next.insert(part + 1);
      }
    }
    return closed(std::move(next));
  }

  void visit(const std::string& folder, const Progress& progress) {
    checkCurrentQuery();
    const std::string shown = folder.empty() ? "." : folder;
    confinement_.check(shown);
    std::vector<FileEntry> entries = tree_ ? std::move((*tree_)[joinPath(folder, "")]) : files_.list(folder);
    checkIsPlainFolder(files_, shown, entries);
    for (FileEntry& entry : entries) {
      const Progress next = advance(progress, std::string(baseName(entry.path)));
      if (entry.isFolder && !next.empty()) {
        checkFirstVisit(entry);
        visit(entry.path, next);
        found_.folders.push_back(std::move(entry));
      } else if (!entry.isFolder && next.contains(pattern_.size())) {
        confinement_.check(entry.path);
        found_.files.push_back(std::move(entry));
      }
    }
  }

  // The time tells apart equal inode numbers of different devices.
  void checkFirstVisit(const FileEntry& folder) {
    if (folder.changedNanos == 0 || visited_.emplace(folder.version.inode, folder.changedNanos).second)
      return;
    fail(ErrorCode::kHiveFilesystemError, "Folder '{}' is reached twice, through a symbolic link",
         folder.path);
  }

  const FileSystem& files_;
  std::span<const std::string> pattern_;
  const Confinement& confinement_;
  std::set<std::pair<uint64_t, int64_t>> visited_;
  std::optional<FolderTree> tree_;
  FolderContents found_;
};

}  // namespace

bool isHiddenName(std::string_view name) {
  const bool isPartition = name.find('=') != std::string_view::npos;
  return name.starts_with('.') || (name.starts_with('_') && !isPartition) || name.ends_with("_$folder$");
}

void checkIsPlainFolder(const FileSystem& files, const std::string& folder,
                        std::span<const FileEntry> entries) {
  for (const FileEntry& entry : entries) {
    if (const std::string_view kind = tableKindShownBy(files, entry); !kind.empty()) {
      fail(ErrorCode::kNotSupported, "Folder '{}' is {} table, which is not supported", folder, kind);
    }
  }
}

FolderContents listFilesBelow(const FileSystem& files, const std::string& folder,
                              const Confinement& confinement, std::span<const std::string> pattern) {
  return Walk(files, pattern, confinement).run(folder);
}

void forEachFileTask(std::string_view path, size_t count, FunctionRef<void(size_t)> task) {
  // Waking threads takes as long as a few dozen local tasks.
  constexpr size_t kFewLocalTasks = 32;
  if (count > 1 && !localPath(path)) return forEachOverNetwork(count, task);
  if (QueryContext* query = currentQuery(); query && count > kFewLocalTasks) {
    query->parallelFor(count, [&](size_t /*worker*/, size_t index) { task(index); });
    return;
  }
  for (size_t i = 0; i < count; ++i) task(i);
}

}  // namespace rubato
