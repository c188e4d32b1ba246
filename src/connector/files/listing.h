#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connector/files/confinement.h"
#include "storage/input_file.h"

namespace rubato {

struct ListedFile {
  std::string path;
  // Where in `path` the part below the table's own folder begins.
  size_t rootLength = 0;
  FileVersion version;
  // The inode's change time, which also shows a rewrite that put the modification time back.
  int64_t changedNanos = 0;
};

struct FolderEntry {
  std::string name;
  bool isFolder = false;
};

// Names that writers give to markers, checksums and work in progress.
bool isHiddenName(std::string_view name);

// Sorted, hidden ones included. Symbolic links are followed.
std::vector<FolderEntry> readFolder(const std::string& folder);

// The file itself, or the visible files anywhere below the folder, in a fixed order. Throws if there are
// none.
std::vector<ListedFile> listPath(const std::string& path, const Confinement& confinement = {});
// As listPath for everything that matches. `**` is any number of folders. A path that exists is no pattern.
std::vector<ListedFile> listPattern(const std::string& pattern, const Confinement& confinement = {});

}  // namespace rubato
