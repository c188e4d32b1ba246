#pragma once

#include "connector/files/file_table.h"
#include "connector/hive/hive_connector.h"

namespace rubato::hive {

// It asks for the table's partitions and files only when a plan needs them.
std::shared_ptr<const FileTable> openHiveTable(TableName name, TableRecord record,
                                               std::shared_ptr<const HiveCatalog> catalog);

}  // namespace rubato::hive
