#include "format/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace rubato {
namespace {

std::string lastSystemError() { return std::generic_category().message(errno); }

FileVersion versionOf(const struct stat& status) {
  return {.size = static_cast<uint64_t>(status.st_size),
          .modifiedNanos = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .inode = status.st_ino};
}

[[noreturn]] void failChanged(const std::string& path) {
  fail(ErrorCode::kHiveCursorError, "File '{}' changed while the query was running", path);
}

class Descriptor {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the open.
  explicit Descriptor(const std::string& path)
      : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ >= 0) return;
    if (errno == ENOENT) fail(ErrorCode::kHiveFileNotFound, "File '{}' does not exist", path);
    fail(ErrorCode::kHiveCannotOpenSplit, "Cannot open file '{}': {}", path, lastSystemError());
  }
  ~Descriptor() { ::close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

 private:
  int number_;
};

class LocalFile final : public InputFile {
 public:
  explicit LocalFile(const std::string& path) : path_(path), descriptor_(path) {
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
    if (offset > size() || bytes > size() - offset) {
      fail(ErrorCode::kHiveBadData,
           "File '{}' is cut off or damaged: it has {} bytes, but refers to {} bytes at offset {}", path_,
           size(), bytes, offset);
    }
    for (size_t done = 0; done < bytes;) {
      const ssize_t got = ::pread(descriptor_.number(), static_cast<char*>(out) + done, bytes - done,
                                  static_cast<off_t>(offset + done));
      if (got == 0) failChanged(path_);
      if (got < 0 && errno != EINTR) failToRead();
      if (got > 0) done += got;
    }
    // A write sets the time before it changes any byte, so checking afterwards leaves no gap.
    if (versionOf(status()) != version_) failChanged(path_);
  }

 private:
  struct stat status() const {
    struct stat result{};
    if (::fstat(descriptor_.number(), &result) != 0) failToRead();
    return result;
  }

  [[noreturn]] void failToRead() const {
    fail(ErrorCode::kHiveFilesystemError, "Cannot read file '{}': {}", path_, lastSystemError());
  }

  std::string path_;
  Descriptor descriptor_;
  FileVersion version_;
};

}  // namespace

InputFilePtr openLocalFile(const std::string& path) { return std::make_shared<LocalFile>(path); }

InputFilePtr reopenLocalFile(const std::string& path, const FileVersion& version) {
  InputFilePtr file = openLocalFile(path);
  if (file->version() != version) failChanged(path);
  return file;
}

std::optional<FileVersion> localFileVersion(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return versionOf(status);
}

}  // namespace rubato
