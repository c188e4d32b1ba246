#pragma once

#include "connector/hive/write/write_settings.h"

// Between SQL's definition of a table, with Trino's properties and errors, and a metastore's record.
namespace rubato::hive {

inline constexpr std::string_view kOrcBloomColumns = "orc.bloom.filter.columns";
inline constexpr std::string_view kOrcBloomFpp = "orc.bloom.filter.fpp";
inline constexpr std::string_view kParquetBloomColumns = "parquet.bloom.filter.columns";

std::vector<PropertySpec> hiveTableProperties();

// Its location is set only if it is external.
TableRecord defineTable(const NewRelation& table, const Warehouse& warehouse);
ObjectProperties describeTable(const TableRecord& table);

// Throws NOT_SUPPORTED if a table of that timestamp precision cannot hold the column.
HiveColumn defineColumn(const ColumnSchema& column, int timestampPrecision);
int timestampPrecisionOf(const TableRecord& table, const HiveSettings& settings);

// Throws unless it can name a folder that is neither hidden nor outside the one around it.
void checkFolderName(std::string_view kind, std::string_view name);

void checkColumnName(std::string_view name);
// An absolute path or a URI, as a URI. Throws `code` for anything else.
std::string locationUri(const std::string& location, ErrorCode code);

// The parts of "a,b".
std::vector<std::string> commaSeparated(std::string_view text);

}  // namespace rubato::hive
