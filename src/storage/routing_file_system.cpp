#include "base/error.h"
#include "storage/file_systems.h"
#include "storage/module.h"
#include "storage/s3_settings.h"

namespace rubato {
namespace {

// Hands each call to the file system that its path names.
class RoutingFileSystem final : public FileSystem {
 public:
  explicit RoutingFileSystem(const S3Settings& s3) : s3_(makeS3FileSystem(s3)) {}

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
    if (isObjectStore(path)) return *s3_;
    if (path.starts_with(kHdfsScheme)) return loadModule<GetHdfs>("hdfs")();
    fail(ErrorCode::kNotSupported,
         "'{}' is on a file system that is not supported: only local, S3 and HDFS are", path);
  }

  FileSystemPtr local_ = makeLocalFileSystem();
  FileSystemPtr s3_;
};

FileSystemPtr& processFileSystem() {
  static FileSystemPtr files = std::make_shared<RoutingFileSystem>(s3SettingsOfEnvironment());
  return files;
}

}  // namespace

FileSystemPtr makeFileSystem(const CatalogProperties& properties) {
  return std::make_shared<RoutingFileSystem>(s3SettingsOf(properties));
}

const FileSystemPtr& defaultFileSystem() { return processFileSystem(); }

void replaceDefaultFileSystem(FileSystemPtr fileSystem) { processFileSystem() = std::move(fileSystem); }

}  // namespace rubato
