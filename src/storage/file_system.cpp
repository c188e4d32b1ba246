#include "storage/file_system.h"

#include <algorithm>
#include <random>

#include "base/current_query.h"
#include "base/error.h"
#include "storage/file_systems.h"

namespace rubato {
namespace {

// Only a loop of links nests this deep.
constexpr int kDeepestFolder = 32;

void addFiles(const FileSystem& files, const std::string& folder, int depth, std::vector<FileEntry>& found) {
  checkCurrentQuery();
  if (depth > kDeepestFolder) {
    fail(ErrorCode::kHiveFilesystemError, "Folder '{}' lies more than {} folders deep", folder,
         kDeepestFolder);
  }
  for (FileEntry& entry : files.list(folder)) {
    if (entry.isFolder) {
      addFiles(files, entry.path, depth + 1, found);
    } else {
      found.push_back(std::move(entry));
    }
  }
}

std::string_view withoutLastSlashes(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

}  // namespace

std::vector<FileEntry> FileSystem::listRecursively(const std::string& folder) const {
  std::vector<FileEntry> found;
  addFiles(*this, folder, 0, found);
  sortByPath(found);
  return found;
}

std::optional<std::string> FileSystem::readAll(const std::string& path) const {
  try {
    const InputFilePtr file = open(path);
    std::string bytes(file->size(), '\0');
    file->read(0, bytes.size(), bytes.data());
    return bytes;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kHiveFileNotFound) throw;
    return std::nullopt;
  }
}

void FileSystem::publish(const std::string& path, std::string_view bytes, IfExists ifExists) const {
  std::random_device random;
  const std::string draft =
      joinPath(parentPath(path), fmt::format(".{:08x}{:08x}.draft", random(), random()));
  const std::unique_ptr<OutputFile> file = create(draft, IfExists::kFail);
  file->append(bytes);
  file->close();
  try {
    rename(draft, path, ifExists);
  } catch (const Error&) {
    remove(draft);
    throw;
  }
}

std::optional<std::string> localPath(std::string_view path) {
  if (path.starts_with("file:/")) {
    path.remove_prefix(path.starts_with("file://localhost/") ? 16 : 5);
    while (path.starts_with("//")) path.remove_prefix(1);
    return std::string(path);
  }
  const size_t schemeEnd = path.find("://");
  if (schemeEnd != path.npos && schemeEnd < path.find('/')) return std::nullopt;
  return std::string(path);
}

bool isObjectStore(std::string_view path) {
  return path.starts_with("s3://") || path.starts_with("s3a://") || path.starts_with("s3n://");
}

std::string joinPath(std::string_view folder, std::string_view name) {
  if (folder.empty()) return std::string(name);
  return fmt::format("{}/{}", withoutLastSlashes(folder), name);
}

std::string_view baseName(std::string_view path) {
  path = withoutLastSlashes(path);
  return path.substr(path.rfind('/') + 1);
}

std::string parentPath(std::string_view path) {
  path = withoutLastSlashes(path);
  const size_t slash = path.rfind('/');
  if (slash == path.npos) return "";
  return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

void failFileMissing(const std::string& path) {
  fail(ErrorCode::kHiveFileNotFound, "File '{}' does not exist", path);
}

void failFileChanged(const std::string& path) {
  fail(ErrorCode::kHiveCursorError, "File '{}' changed while the query was running", path);
}

void failPathExists(const std::string& path) {
  fail(ErrorCode::kHivePathAlreadyExists, "'{}' already exists", path);
}

void checkWithinFile(const InputFile& file, ByteRange range) {
  if (range.offset <= file.size() && range.bytes <= file.size() - range.offset) return;
  fail(ErrorCode::kHiveBadData,
       "File '{}' is cut off or damaged: it has {} bytes, but refers to {} bytes at offset {}", file.path(),
       file.size(), range.bytes, range.offset);
}

void sortByPath(std::vector<FileEntry>& entries) { std::ranges::sort(entries, {}, &FileEntry::path); }

}  // namespace rubato
