#pragma once

#include "connector/files/confinement.h"
#include "connector/files/file_table.h"

// Tables that files and folders alone describe. These throw, naming the path, if they find no file.
namespace rubato {

// Of a file, or of the files anywhere below a folder.
std::shared_ptr<const FileTable> openFolderTable(TableName name, const std::string& path,
                                                 const Confinement& confinement = {});
// As that, for everything that matches. A path that exists is no pattern.
std::shared_ptr<const FileTable> openPatternTable(const std::string& pattern, const Confinement& confinement);

}  // namespace rubato
