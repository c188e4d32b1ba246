#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "storage/file_systems.h"

namespace rubato {
namespace {

std::string lastSystemError() { return std::generic_category().message(errno); }

FileVersion versionOf(const struct stat& status) {
  return {.size = static_cast<uint64_t>(status.st_size),
          .modifiedNanos = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .inode = status.st_ino};
}

std::string plain(const std::string& path) {
  std::string name = localPath(path).value_or(path);
  if (name.find('\0') != name.npos) fail(ErrorCode::kHiveFilesystemError, "A path cannot hold a zero byte");
  return name.empty() ? "." : name;
}

bool isMissing() { return errno == ENOENT || errno == ENOTDIR; }

[[noreturn]] void failTo(std::string_view action, const std::string& path) {
  fail(ErrorCode::kHiveFilesystemError, "Cannot {} '{}': {}", action, path, lastSystemError());
}

Descriptor openPath(const std::string& path, int flags) {
  return Descriptor(::open(plain(path).c_str(), flags | O_CLOEXEC, 0666));
}

// Makes a new name outlast a power cut. Some file systems cannot, which is no reason to fail.
void syncParent(const std::string& path) {
  const Descriptor folder = openPath(parentPath(plain(path)), O_RDONLY | O_DIRECTORY);
  if (folder.isOpen()) ::fsync(folder.number());
}

class LocalFile final : public InputFile {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the open.
  explicit LocalFile(const std::string& path)
      : path_(path), descriptor_(openPath(path, O_RDONLY | O_NONBLOCK)) {
    if (!descriptor_.isOpen()) {
      if (isMissing()) failFileMissing(path);
      fail(ErrorCode::kHiveCannotOpenSplit, "Cannot open file '{}': {}", path, lastSystemError());
    }
    const struct stat opened = status();
    if (!S_ISREG(opened.st_mode)) {
      fail(ErrorCode::kHiveCannotOpenSplit, "Cannot open file '{}': it is not a regular file", path);
    }
    version_ = versionOf(opened);
  }

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return version_.size; }
  FileVersion version() const override { return version_; }

  void read(uint64_t offset, size_t bytes, void* out) const override {
    checkWithinFile(*this, {offset, bytes});
    for (size_t done = 0; done < bytes;) {
      const ssize_t got = ::pread(descriptor_.number(), static_cast<char*>(out) + done, bytes - done,
                                  static_cast<off_t>(offset + done));
      if (got == 0) failFileChanged(path_);
      if (got < 0 && errno != EINTR) failTo("read file", path_);
      if (got > 0) done += got;
    }
    // A write sets the time before it changes any byte, so checking afterwards leaves no gap.
    if (versionOf(status()) != version_) failFileChanged(path_);
  }

 private:
  struct stat status() const {
    struct stat result{};
    if (::fstat(descriptor_.number(), &result) != 0) failTo("read file", path_);
    return result;
  }

  std::string path_;
  Descriptor descriptor_;
  FileVersion version_;
};

class LocalOutput final : public OutputFile {
 public:
  LocalOutput(const std::string& path, IfExists ifExists)
      : path_(path),
        descriptor_(openPath(path, O_WRONLY | O_CREAT | (ifExists == IfExists::kFail ? O_EXCL : O_TRUNC))) {
    if (descriptor_.isOpen()) return;
    if (errno == EEXIST) failPathExists(path);
    fail(ErrorCode::kHiveWriterOpenError, "Cannot create file '{}': {}", path, lastSystemError());
  }
  ~LocalOutput() override {
    if (!closed_) ::unlink(plainPath_.c_str());
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_.number(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) failToWrite(ErrorCode::kHiveWriterDataError);
      if (written <= 0) continue;
      bytes.remove_prefix(written);
      size_ += written;
    }
    startFlushing();
  }

  void close() override {
    if (::fdatasync(descriptor_.number()) != 0) failToWrite(ErrorCode::kHiveWriterCloseError);
    closed_ = true;
  }

 private:
  // The disk works while the writer does, so close() has little to wait for.
  void startFlushing() {
    constexpr off_t kFlushBytes = 4 << 20;
    if (size_ - flushed_ < kFlushBytes) return;
    ::sync_file_range(descriptor_.number(), flushed_, size_ - flushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ = size_;
  }

  [[noreturn]] void failToWrite(ErrorCode code) const {
    fail(code, "Cannot write file '{}': {}", path_, lastSystemError());
  }

  std::string path_;
  std::string plainPath_ = plain(path_);
  Descriptor descriptor_;
  off_t size_ = 0;
  off_t flushed_ = 0;
  bool closed_ = false;
};

FileEntry entryOf(std::string path, const struct stat& status) {
  return {.path = std::move(path),
          .isFolder = S_ISDIR(status.st_mode),
          .version = versionOf(status),
          .changedNanos = status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

void forEachName(const std::string& folder, FunctionRef<void(int folder, const dirent& entry)> visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(plain(folder).c_str()), ::closedir);
  if (!stream && isMissing()) return;
  if (!stream) failTo("list folder", folder);
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(::dirfd(stream.get()), *entry);
  }
  if (errno != 0) failTo("list folder", folder);
}

// A link that leads nowhere is listed as a file, so that reading it fails and no rows go missing.
std::vector<FileEntry> listFolder(const std::string& folder, bool withVersions) {
  std::vector<FileEntry> entries;
  const std::string prefix = joinPath(folder, "");
  forEachName(folder, [&](int parent, const dirent& entry) {
    struct stat status{};
    if (!withVersions && (entry.d_type == DT_DIR || entry.d_type == DT_REG)) {
      entries.push_back({.path = prefix + entry.d_name, .isFolder = entry.d_type == DT_DIR});
    } else if (::fstatat(parent, entry.d_name, &status, 0) == 0 ||
               ::fstatat(parent, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back(entryOf(prefix + entry.d_name, status));
    } else if (!isMissing()) {
      failTo("list folder", folder);
    }
  });
  sortByPath(entries);
  return entries;
}

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileEntry> find(const std::string& path) const override {
    struct stat status{};
    if (::stat(plain(path).c_str(), &status) == 0) return entryOf(path, status);
    if (isMissing() || errno == ENAMETOOLONG) return std::nullopt;
    failTo("look at", path);
  }

  std::vector<FileEntry> list(const std::string& folder) const override { return listFolder(folder, true); }
  std::vector<FileEntry> listNames(const std::string& folder) const override {
    return listFolder(folder, false);
  }

  InputFilePtr open(const std::string& path) const override { return openLocalFile(path); }
  InputFilePtr reopen(const std::string& path, const FileVersion& version) const override {
    return reopenLocalFile(path, version);
  }

  std::unique_ptr<OutputFile> create(const std::string& path, IfExists ifExists) const override {
    return std::make_unique<LocalOutput>(path, ifExists);
  }

  void rename(const std::string& from, const std::string& to, IfExists ifExists) const override {
    const std::string source = plain(from);
    const std::string target = plain(to);
    const unsigned flags = ifExists == IfExists::kFail ? RENAME_NOREPLACE : 0;
    int result = ::renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), flags);
    if (result != 0 && errno == EINVAL && flags != 0) {
      // NFS has no such flag.
      if (find(to)) failPathExists(to);
      result = ::rename(source.c_str(), target.c_str());
    }
    if (result != 0 && (errno == EEXIST || errno == ENOTEMPTY)) failPathExists(to);
    if (result != 0) failTo(fmt::format("move '{}' to", from), to);
    syncParent(to);
  }

  void remove(const std::string& path) const override {
    if (path.empty()) bug("removing an empty path");
    if (::unlink(plain(path).c_str()) == 0 || isMissing()) return;
    if (errno != EISDIR) failTo("remove", path);
    forEachName(path, [&](int, const dirent& entry) { remove(joinPath(path, entry.d_name)); });
    if (::rmdir(plain(path).c_str()) != 0 && !isMissing()) failTo("remove", path);
  }

  void makeFolder(const std::string& path) const override {
    const std::string name = plain(path);
    int result = ::mkdir(name.c_str(), 0777);
    if (result != 0 && errno == ENOENT && !parentPath(name).empty()) {
      makeFolder(parentPath(name));
      result = ::mkdir(name.c_str(), 0777);
    }
    if (result == 0) return;
    if (errno != EEXIST) failTo("make folder", path);
    if (const std::optional<FileEntry> entry = find(path); !entry || !entry->isFolder) failPathExists(path);
  }
};

}  // namespace

FileSystemPtr makeLocalFileSystem() { return std::make_shared<LocalFileSystem>(); }

InputFilePtr openLocalFile(const std::string& path) { return std::make_shared<LocalFile>(path); }

InputFilePtr reopenLocalFile(const std::string& path, const FileVersion& version) {
  InputFilePtr file = openLocalFile(path);
  if (file->version() != version) failFileChanged(path);
  return file;
}

std::optional<FileVersion> localFileVersion(const std::string& path) {
  struct stat status{};
  if (::stat(plain(path).c_str(), &status) != 0) return std::nullopt;
  return versionOf(status);
}

}  // namespace rubato
