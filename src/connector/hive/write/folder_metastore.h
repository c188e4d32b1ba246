#pragma once

#include "connector/hive/metastore.h"
#include "storage/file_system.h"

namespace rubato::hive {

// The tables that Rubato has created in a --data folder, as the database "default". A table's record lies in
// its journal, and its partitions are the folders that it has.
std::unique_ptr<Metastore> makeFolderMetastore(std::string folder, FileSystemPtr files);

}  // namespace rubato::hive
