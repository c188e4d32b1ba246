#pragma once

#include "storage/file_system.h"

// The file systems behind makeFileSystem(), each for paths of its own kind.
namespace rubato {

struct S3Settings;

inline constexpr std::string_view kHdfsScheme = "hdfs://";

FileSystemPtr makeLocalFileSystem();
FileSystemPtr makeS3FileSystem(const S3Settings& settings);
// What the module "hdfs" exports.
using GetHdfs = const FileSystem& (*)();

[[noreturn]] void failFileMissing(const std::string& path);
[[noreturn]] void failFileChanged(const std::string& path);
[[noreturn]] void failPathExists(const std::string& path);
// Throws HIVE_BAD_DATA unless the range lies within the file.
void checkWithinFile(const InputFile& file, ByteRange range);
void sortByPath(std::vector<FileEntry>& entries);

}  // namespace rubato
