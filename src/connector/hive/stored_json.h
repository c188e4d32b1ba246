#pragma once

#include "catalog/table.h"
#include "connector/hive/metastore.h"

// The JSON that Trino stores: its file metastore's .trinoSchema files, laid out as it writes them, and views.
// Parsing throws HIVE_INVALID_METADATA. What a file's place tells, such as a name, is not in the text.
namespace rubato::hive {

DatabaseRecord parseDatabaseJson(std::string_view text);
// Only an external table has a location.
TableRecord parseTableJson(std::string_view text);
// It has a location only if that is external.
PartitionRecord parsePartitionJson(std::string_view text);
// The version of Trino that wrote a database's or a table's file; "" if the text names none.
std::string parseWriterVersion(std::string_view text);

std::string databaseJson(const DatabaseRecord& database, const std::string& writerVersion);
std::string tableJson(const TableRecord& table, const std::string& writerVersion);
std::string partitionJson(const PartitionRecord& partition, bool external);
// What the owner of a new table may do: everything.
std::string ownerPermissionsJson(const std::string& owner);

struct StoredView {
  ViewDefinition definition;
  // Their types are in Trino's spelling.
  std::vector<HiveColumn> columns;
  std::optional<std::string> comment;
  std::optional<std::string> owner;
};

StoredView parseViewJson(std::string_view text);
std::string viewJson(const StoredView& view);

}  // namespace rubato::hive
