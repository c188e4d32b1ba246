#pragma once

#include "connector/hive/write/write_settings.h"

// Tables come and go together with their folders. The journal of such a statement is a workspace beside the
// table's folder, and the metastore's record decides its outcome.
namespace rubato::hive {

// CREATE TABLE [AS], of a table whose folder must not exist yet. `columns` are those of the rows.
std::unique_ptr<TableSink> startCreation(const TableRecord& table, std::span<const ColumnSchema> columns,
                                         const Warehouse& warehouse, const WriteSession& session);

// CREATE TABLE of an external table, whose folder is left as it is. It takes no rows.
std::unique_ptr<TableSink> startRegistration(const TableRecord& table, const Warehouse& warehouse);

// DROP TABLE, of a table whose files go with it.
void dropWithFolder(const TableRecord& table, const Warehouse& warehouse);

// RENAME of a managed table of a file metastore in an object store, whose files move one by one. Meanwhile
// the table has neither name.
void renameByMoving(const TableRecord& table, const std::string& newFolder, const Warehouse& warehouse);

// Finishes or undoes what processes that are gone began with the tables' folders in `parent`.
void recoverTableFolders(const std::string& parent, const Warehouse& warehouse);

// Whether the path is the folder or lies in it.
bool isWithin(std::string_view path, std::string_view folder);

}  // namespace rubato::hive
