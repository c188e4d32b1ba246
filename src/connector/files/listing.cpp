#include "connector/files/listing.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <set>
#include <system_error>

#include "base/error.h"

namespace rubato {
namespace {

constexpr std::string_view kAnyFolders = "**";

struct stat statusOf(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return status;
  if (errno == ENOENT || errno == ENOTDIR)
    fail(ErrorCode::kHiveFileNotFound, "File '{}' does not exist", path);
  fail(ErrorCode::kHiveFilesystemError, "Cannot open '{}': {}", path, std::generic_category().message(errno));
}

int64_t nanosOf(timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

ListedFile describeFile(std::string path, size_t rootLength, const struct stat& status) {
  return {std::move(path),
          rootLength,
          {.size = static_cast<uint64_t>(status.st_size),
           .modifiedNanos = nanosOf(status.st_mtim),
           .inode = status.st_ino},
          nanosOf(status.st_ctim)};
}

std::string withSlash(const std::string& folder) {
  return folder.empty() || folder.ends_with('/') ? folder : folder + '/';
}

// Finds the files below a root that match a pattern, or lie in a folder that does, in one pass.
class Walk {
 public:
  Walk(const std::string& root, std::vector<std::string> pattern, const Confinement& confinement)
      : root_(withSlash(root)), pattern_(std::move(pattern)), confinement_(confinement) {}

  std::vector<ListedFile> run() {
    visit(root_, closed({0}));
    return std::move(files_);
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
    const std::string openable = folder.empty() ? "." : folder;
    confinement_.check(openable);
    const struct stat status = statusOf(openable);
    if (!visited_.emplace(status.st_dev, status.st_ino).second) {
      fail(ErrorCode::kHiveFilesystemError, "Folder '{}' is reached twice, through a symbolic link", folder);
    }
    for (const FolderEntry& entry : readFolder(openable)) {
      if (entry.name == "_delta_log") {
        fail(ErrorCode::kNotSupported, "Folder '{}' is a Delta Lake table, which is not supported", openable);
      }
      const Progress next = advance(progress, entry.name);
      const std::string path = folder + entry.name;
      if (entry.isFolder) {
        if (!next.empty()) visit(path + '/', next);
      } else if (next.contains(pattern_.size())) {
        confinement_.check(path);
        files_.push_back(describeFile(path, root_.size(), statusOf(path)));
      }
    }
  }

  std::string root_;
  std::vector<std::string> pattern_;
  const Confinement& confinement_;
  std::set<std::pair<dev_t, ino_t>> visited_;
  std::vector<ListedFile> files_;
};

std::vector<std::string> splitPath(std::string_view path) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin < path.size();) {
    const size_t end = std::min(path.find('/', begin), path.size());
    if (end > begin) parts.emplace_back(path.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

}  // namespace

bool isHiddenName(std::string_view name) {
  const bool isPartition = name.find('=') != std::string_view::npos;
  return name.starts_with('.') || (name.starts_with('_') && !isPartition) || name.ends_with("_$folder$");
}

std::vector<FolderEntry> readFolder(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  std::vector<FolderEntry> entries;
  while (stream) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat status{};
    const bool isFolder =
        entry->d_type == DT_DIR ||
        (entry->d_type != DT_REG && ::fstatat(::dirfd(stream.get()), entry->d_name, &status, 0) == 0 &&
         S_ISDIR(status.st_mode));
    entries.push_back({std::string(name), isFolder});
  }
  if (errno != 0) {
    fail(ErrorCode::kHiveFilesystemError, "Cannot list folder '{}': {}", folder,
         std::generic_category().message(errno));
  }
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::vector<ListedFile> listPath(const std::string& path, const Confinement& confinement) {
  confinement.check(path);
  const struct stat status = statusOf(path);
  if (!S_ISDIR(status.st_mode)) return {describeFile(path, path.size(), status)};
  std::vector<ListedFile> files = Walk(path, {}, confinement).run();
  if (files.empty()) fail(ErrorCode::kHiveFileNotFound, "Folder '{}' holds no data files", path);
  return files;
}

std::vector<ListedFile> listPattern(const std::string& pattern, const Confinement& confinement) {
  if (pattern.size() >= PATH_MAX || pattern.find('\0') != std::string::npos) {
    fail(ErrorCode::kHiveFileNotFound, "A path must be shorter than {} bytes and hold no NUL", PATH_MAX);
  }
  if (pattern.find("://") != std::string::npos) {
    fail(ErrorCode::kNotSupported, "Cannot read '{}': only local files are supported", pattern);
  }
  const std::string prefix = confinement.prefixFor(pattern);
  const std::string path = prefix + pattern;
  const size_t wildcard = path.find_first_of("*?[", prefix.size());
  if (wildcard == std::string::npos || localFileVersion(path)) return listPath(path, confinement);

  const std::string root = path.substr(0, path.rfind('/', wildcard) + 1);
  confinement.check(root);
  std::vector<ListedFile> files;
  if (root.empty() || localFileVersion(root))
    files = Walk(root, splitPath(path.substr(root.size())), confinement).run();
  if (files.empty()) fail(ErrorCode::kHiveFileNotFound, "No file matches '{}'", pattern);
  return files;
}

}  // namespace rubato
