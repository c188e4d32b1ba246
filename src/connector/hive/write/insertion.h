#pragma once

#include "connector/hive/write/write_settings.h"

namespace rubato::hive {

// INSERT. Files are written in a workspace in the table's journal and then moved into the table, where they
// count for Rubato once the statement's outcome is written; see CommittedFiles.
std::unique_ptr<TableSink> startInsertion(const TableRecord& table, std::span<const ColumnSchema> columns,
                                          const Warehouse& warehouse, const WriteSession& session);

// For readers: undoes the INSERTs of processes that are gone, if that needs no waiting.
// Returns whether it found any.
bool tryToRecoverTable(const TableRecord& table, const Warehouse& warehouse);

}  // namespace rubato::hive
