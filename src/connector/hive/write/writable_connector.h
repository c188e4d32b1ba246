#pragma once

#include "base/function_ref.h"
#include "connector/hive/write/write_settings.h"

namespace rubato::hive {

// A Hive catalog with its statements that write.
class WritableHiveConnector : public HiveConnector {
 public:
  explicit WritableHiveConnector(const CatalogProperties& properties);

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override;

  std::vector<PropertySpec> tablePropertySpecs() override;
  std::vector<PropertySpec> schemaPropertySpecs() override;
  ObjectProperties tableProperties(const TableName& name) override;
  ObjectProperties schemaProperties(const std::string& schema) override;

  void createSchema(const std::string& schema, const ObjectProperties& properties,
                    const std::string& owner) override;
  void dropSchema(const std::string& schema) override;
  void renameSchema(const std::string& schema, const std::string& newName) override;
  std::unique_ptr<TableSink> createTable(const NewRelation& table, const WriteSession& session) override;
  std::unique_ptr<TableSink> insertInto(const Table& table, const WriteSession& session) override;
  void createView(const NewRelation& relation, const ViewDefinition& view, bool replace) override;
  void dropTable(const TableName& name) override;
  void renameTable(const TableName& name, const TableName& newName) override;
  void addColumn(const TableName& name, const ColumnSchema& column) override;
  void dropColumn(const TableName& name, const std::string& column) override;
  void renameColumn(const TableName& name, const std::string& column, const std::string& newName) override;
  void setComment(const TableName& name, const std::optional<std::string>& column,
                  const std::optional<std::string>& comment) override;

 protected:
  WritableHiveConnector(std::shared_ptr<const HiveCatalog> catalog, WriteSettings writing);

  // Of a table that is to be changed.
  virtual TableRecord requireRecord(const TableName& name) const;

 private:
  // Throws if the catalog is read-only.
  Warehouse warehouse() const;
  DatabaseRecord requireDatabase(const std::string& schema) const;
  // Whether renaming what lies there would copy objects one by one.
  bool movesObjects(const std::string& folder) const;
  void alter(const TableName& name, FunctionRef<void(TableRecord&)> change) const;

  WriteSettings writing_;
};

}  // namespace rubato::hive
