#include "connector/hive/write/created_tables.h"

#include "connector/files/listing.h"
#include "connector/hive/write/folder_metastore.h"

namespace rubato::hive {
namespace {

std::shared_ptr<const HiveCatalog> folderCatalog(const std::string& folder) {
  auto catalog = std::make_shared<HiveCatalog>();
  catalog->settings.orcUsesColumnNames = true;
  catalog->files = defaultFileSystem();
  catalog->metastore = makeFolderMetastore(folder, catalog->files);
  return catalog;
}

void checkVisible(const TableName& name) {
  if (isHiddenName(name.table))
    fail(ErrorCode::kNotSupported,
         "Invalid table name '{}': a --data folder hides names that start with '.' or '_'", name.table);
}

}  // namespace

CreatedTables::CreatedTables(const std::string& folder)
    : WritableHiveConnector(folderCatalog(folder),
                            {.format = "PARQUET", .createsExternalTables = false, .recordsInFolders = true}) {
}

std::unique_ptr<TableSink> CreatedTables::createTable(const NewRelation& table, const WriteSession& session) {
  checkVisible(table.name);
  return WritableHiveConnector::createTable(table, session);
}

void CreatedTables::renameTable(const TableName& name, const TableName& newName) {
  checkVisible(newName);
  WritableHiveConnector::renameTable(name, newName);
}

void CreatedTables::renameColumn(const TableName& /*name*/, const std::string& /*column*/,
                                 const std::string& /*newName*/) {
  fail(ErrorCode::kNotSupported, "Columns in a --data folder cannot be renamed, as the files name them");
}

void CreatedTables::createView(const NewRelation& /*relation*/, const ViewDefinition& /*view*/,
                               bool /*replace*/) {
  fail(ErrorCode::kNotSupported, "A --data folder cannot hold views; the catalog 'memory' can");
}

TableRecord CreatedTables::requireRecord(const TableName& name) const {
  std::optional<TableRecord> table = metastore().findTable(name.schema, name.table);
  if (!table) {
    fail(ErrorCode::kNotSupported,
         "Rubato did not create table '{}', so it does not change or delete its files", name.toString());
  }
  return std::move(*table);
}

}  // namespace rubato::hive
