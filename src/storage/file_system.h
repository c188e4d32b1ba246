#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/input_file.h"

// A path is a local one, plain or behind "file:", or a URI: s3://, s3a://, s3n:// or hdfs://. Nothing in
// it is percent-decoded. Errors name the path, and waits end when the current query is cancelled.
namespace rubato {

class CatalogProperties;

struct FileEntry {
  // Spelled as the path that was asked for, with the entry's name joined on. No slash at the end.
  std::string path;
  bool isFolder = false;
  // All zero for a folder in S3.
  FileVersion version;
  // A local inode's change time, which also shows a rewrite that put the modification time back.
  int64_t changedNanos = 0;
};

// A file being written, by one thread at a time. Destroying it before close() leaves no file behind.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual void append(std::string_view bytes) = 0;
  // Makes the file durable. In S3 it appears only now, and whole.
  virtual void close() = 0;
};

enum class IfExists : uint8_t { kFail, kReplace };

// Any thread may call anything. kFail throws HIVE_PATH_ALREADY_EXISTS.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Nothing if there is no such file or folder. Follows links.
  virtual std::optional<FileEntry> find(const std::string& path) const = 0;
  // A folder's files and subfolders, hidden ones too, by path. Empty if there is no such folder.
  virtual std::vector<FileEntry> list(const std::string& folder) const = 0;
  // As list(), but perhaps without versions, which locally cost a system call each.
  virtual std::vector<FileEntry> listNames(const std::string& folder) const { return list(folder); }
  // The files at any depth, by path, without folders. In S3 it takes one request for a thousand files.
  virtual std::vector<FileEntry> listRecursively(const std::string& folder) const;

  // Throws HIVE_FILE_NOT_FOUND if there is none.
  virtual InputFilePtr open(const std::string& path) const = 0;
  // Opening or reading fails unless the file is at that version. Takes no round trip in S3.
  virtual InputFilePtr reopen(const std::string& path, const FileVersion& version) const = 0;

  // The folder has to exist, except in S3.
  virtual std::unique_ptr<OutputFile> create(const std::string& path, IfExists ifExists) const = 0;
  // Of a file or folder. Atomic and durable, except in S3, which copies and removes one object at a time.
  virtual void rename(const std::string& from, const std::string& to, IfExists ifExists) const = 0;
  // A file, or a folder with all that it holds; never what a link leads to. It need not exist.
  virtual void remove(const std::string& path) const = 0;
  // With its parents. It may exist.
  virtual void makeFolder(const std::string& path) const = 0;

  // All of a small file, or nothing if there is none.
  std::optional<std::string> readAll(const std::string& path) const;
  // Writes a small file, which readers see whole or not at all.
  virtual void publish(const std::string& path, std::string_view bytes, IfExists ifExists) const;
};

using FileSystemPtr = std::shared_ptr<const FileSystem>;

// Both serve every kind of path, and contact nothing until they are used.
// For S3 this one reads a catalog's s3.* or hive.s3.* properties,
FileSystemPtr makeFileSystem(const CatalogProperties& properties);
// and this one, which serves --data and FROM 'path', the AWS_* environment variables.
const FileSystemPtr& defaultFileSystem();
// Only at start-up, before any thread.
void replaceDefaultFileSystem(FileSystemPtr fileSystem);

// The plain path if it is local, else nothing.
std::optional<std::string> localPath(std::string_view path);
// True for S3, where folders are only prefixes and renaming copies.
bool isObjectStore(std::string_view path);
// With one slash between them.
std::string joinPath(std::string_view folder, std::string_view name);
// What follows the last slash, and what precedes it.
std::string_view baseName(std::string_view path);
std::string parentPath(std::string_view path);

}  // namespace rubato
