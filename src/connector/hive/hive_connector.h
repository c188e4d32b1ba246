#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connector/hive/metastore.h"
#include "spi/connector.h"

namespace rubato {
class CatalogProperties;
class FileSystem;
}  // namespace rubato

namespace rubato::hive {

// A catalog's settings that change how its tables are read.
struct HiveSettings {
  int timestampPrecision = 3;
  bool orcUsesColumnNames = false;
  bool parquetUsesColumnNames = true;
  bool recursiveDirectories = false;
  bool ignoreAbsentPartitions = false;
  // Empty for UTC.
  std::string orcTimeZone;
  std::string parquetTimeZone;
};

// What a catalog's tables share with it.
struct HiveCatalog {
  HiveSettings settings;
  std::shared_ptr<const FileSystem> files;
  std::unique_ptr<Metastore> metastore;
};

// The tables of a metastore. hive_connector.cpp reads them, and write/ changes them.
class HiveConnector : public Connector {
 public:
  explicit HiveConnector(const CatalogProperties& properties);

  std::vector<std::string> schemas() override;
  bool hasSchema(const std::string& schema) override;
  std::vector<std::string> tables(const std::string& schema) override;
  std::vector<std::string> views(const std::string& schema) override;
  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override;
  void forEachTable(const SchemaName& schema, std::span<const std::string> names,
                    FunctionRef<void(const Table&)> visit) override;

 protected:
  explicit HiveConnector(std::shared_ptr<const HiveCatalog> catalog) : catalog_(std::move(catalog)) {}

  const HiveSettings& settings() const { return catalog_->settings; }
  const FileSystem& files() const { return *catalog_->files; }
  Metastore& metastore() const { return *catalog_->metastore; }

 private:
  std::shared_ptr<const HiveCatalog> catalog_;
};

// The record behind a table that findTable() gave; null for a view and for "t$partitions".
const TableRecord* recordOf(const Table& table);

// Throws UNSUPPORTED_TABLE_TYPE or NOT_SUPPORTED for an Iceberg, Delta Lake, Hudi or transactional table.
void checkIsPlainTable(const TableRecord& table);

}  // namespace rubato::hive
