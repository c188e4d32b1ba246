#pragma once

#include "connector/files/confinement.h"
#include "connector/files/file_table.h"

// Tables that files and folders alone describe. These throw, naming the path, if they find no file.
namespace rubato {

struct OpenedTable {
  std::shared_ptr<const ConnectorTable> table;
  // The files and folders that alone decide what the table is. Empty if more does.
  std::vector<FileEntry> basis;
};

// Of a file, or of the files anywhere below a folder.
OpenedTable openFolderTable(TableName name, const std::string& path, const Confinement& confinement = {});
// As that, for everything that matches. A path that exists is no pattern.
std::shared_ptr<const ConnectorTable> openPatternTable(const std::string& pattern,
                                                       const Confinement& confinement);

}  // namespace rubato
