#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "connector/files/confinement.h"
#include "storage/file_system.h"

namespace rubato {

// Names that writers give to markers, checksums and work in progress.
bool isHiddenName(std::string_view name);

// Throws NOT_SUPPORTED if a folder with these entries is an Iceberg, Delta Lake, Hudi or Hive ACID table,
// whose files are not its rows.
void checkIsPlainFolder(const FileSystem& files, const std::string& folder,
                        std::span<const FileEntry> entries);

struct FolderContents {
  std::vector<FileEntry> files;
  // The subfolders that were looked into, as they were just before.
  std::vector<FileEntry> folders;
};

// The visible files anywhere below the folder, in a fixed order. With a pattern, those that match its parts
// or lie in a folder that does; `**` is any number of folders.
FolderContents listFilesBelow(const FileSystem& files, const std::string& folder,
                              const Confinement& confinement, std::span<const std::string> pattern = {});

// Runs tasks that each list or open something near `path`: on the current query's threads, if that pays.
void forEachFileTask(std::string_view path, size_t count, FunctionRef<void(size_t)> task);

}  // namespace rubato
