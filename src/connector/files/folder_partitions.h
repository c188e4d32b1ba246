#pragma once

#include "connector/files/confinement.h"
#include "connector/files/file_table.h"

// The partitions that `key=value` folders give when no metastore describes them.
namespace rubato {

// The `key=value` folders of a path below a table's folder, such as "a=1/b=2" for "a=1/x/b=2/part.orc".
std::string partitionNameOfFile(std::string_view relativePath);

// The keys in a partition's name, in lower case.
std::vector<std::string> partitionKeysOf(std::string_view name);

// The names of all partitions, found without listing their own folders, save the first. Empty unless the
// table's folder and all others above the partitions hold `key=value` folders and nothing else.
std::vector<std::string> findPartitionFolders(const FileSystem& files, const std::string& folder,
                                              const Confinement& confinement);

// Gives each partition its keys from its name, and returns their columns. A column is bigint or date if every
// value is exactly how one is written, and otherwise varchar. All names have the same keys.
std::vector<ColumnSchema> inferPartitionKeys(std::span<Partition> partitions);

}  // namespace rubato
