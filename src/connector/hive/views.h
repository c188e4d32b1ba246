#pragma once

#include <span>

#include "catalog/table.h"
#include "connector/hive/metastore.h"
#include "spi/table_scan.h"

namespace rubato::hive {

// The record of a view, as Trino stores it.
TableRecord makeViewRecord(const TableName& name, std::span<const ColumnSchema> columns,
                           const ViewDefinition& view, const std::optional<std::string>& comment,
                           const std::string& owner);

// Throws NOT_SUPPORTED for a view that Hive or Spark made, and HIVE_INVALID_VIEW_DATA for a damaged one.
std::shared_ptr<const ConnectorTable> openView(const TableName& name, const TableRecord& record);

}  // namespace rubato::hive
