#include "base/error.h"
#include "storage/file_systems.h"

namespace rubato {
namespace {

// Hands each call to the file system that its path names.
class RoutingFileSystem final : public FileSystem {
 public:
  std::optional<FileEntry> find(const std::string& path) const override { return of(path).find(path); }
  std::vector<FileEntry> list(const std::string& folder) const override { return of(folder).list(folder); }
  std::vector<FileEntry> listNames(const std::string& folder) const override {
    return of(folder).listNames(folder);
  }
  std::vector<FileEntry> listRecursively(const std::string& folder) const override {
    return of(folder).listRecursively(folder);
  }
  InputFilePtr open(const std::string& path) const override { return of(path).open(path); }
  InputFilePtr reopen(const std::string& path, const FileVersion& version) const override {
    return of(path).reopen(path, version);
  }
  std::unique_ptr<OutputFile> create(const std::string& path, IfExists ifExists) const override {
    return of(path).create(path, ifExists);
  }
  void rename(const std::string& from, const std::string& to, IfExists ifExists) const override {
    if (&of(from) != &of(to)) {
      fail(ErrorCode::kHiveFilesystemError, "Cannot move '{}' to '{}', which is on another file system", from,
           to);
    }
    of(from).rename(from, to, ifExists);
  }
  void remove(const std::string& path) const override { of(path).remove(path); }
  void makeFolder(const std::string& path) const override { of(path).makeFolder(path); }
  void publish(const std::string& path, std::string_view bytes, IfExists ifExists) const override {
    of(path).publish(path, bytes, ifExists);
  }

 private:
  const FileSystem& of(const std::string& path) const {
    if (localPath(path)) return *local_;
    fail(ErrorCode::kNotSupported, "'{}' is on a file system that is not supported", path);
  }

  FileSystemPtr local_ = makeLocalFileSystem();
};

}  // namespace

FileSystemPtr makeFileSystem(const CatalogProperties& /*properties*/) { return defaultFileSystem(); }

const FileSystemPtr& defaultFileSystem() {
  static const FileSystemPtr files = std::make_shared<RoutingFileSystem>();
  return files;
}

}  // namespace rubato
