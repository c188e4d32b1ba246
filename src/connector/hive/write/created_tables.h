#pragma once

#include "connector/hive/write/writable_connector.h"

namespace rubato::hive {

// The part of a --data catalog that Rubato has created, and so may change. All else there is only read.
class CreatedTables : public WritableHiveConnector {
 public:
  explicit CreatedTables(const std::string& folder);

  std::unique_ptr<TableSink> createTable(const NewRelation& table, const WriteSession& session) override;
  void renameTable(const TableName& name, const TableName& newName) override;
  void renameColumn(const TableName& name, const std::string& column, const std::string& newName) override;
  void createView(const NewRelation& relation, const ViewDefinition& view, bool replace) override;

 private:
  TableRecord requireRecord(const TableName& name) const override;
};

}  // namespace rubato::hive
