#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spi/table_scan.h"

namespace rubato {

struct SchemaName {
  std::string catalog;
  std::string schema;
};

// Takes the rows of one statement, from one thread at a time. Nothing shows unless commit() is called.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void append(const Batch& batch) = 0;
  virtual void commit() = 0;
};

// One catalog. Names are in lower case, and any thread may call anything.
class Connector {
 public:
  virtual ~Connector() = default;

  virtual std::vector<std::string> schemas() = 0;
  virtual bool hasSchema(const std::string& schema);
  // Here and below, a view is a table.
  virtual std::vector<std::string> tables(const std::string& schema) = 0;
  // Those of them that are views, in order.
  virtual std::vector<std::string> views(const std::string& schema);
  // The table as it is now, or null.
  virtual std::shared_ptr<const ConnectorTable> findTable(const TableName& name) = 0;
  // Many at once. It leaves out those that are gone or cannot be read.
  virtual void forEachTable(const SchemaName& schema, std::span<const std::string> names,
                            FunctionRef<void(const Table&)> visit);

  // These throw NOT_SUPPORTED unless the connector can write.
  virtual void createSchema(const std::string& schema);
  virtual void dropSchema(const std::string& schema);
  virtual std::unique_ptr<TableSink> createTable(const TableName& name,
                                                 const std::vector<ColumnSchema>& columns);
  virtual std::unique_ptr<TableSink> insertInto(const TableName& name);
  virtual void createView(const TableName& name, const std::vector<ColumnSchema>& columns,
                          const ViewDefinition& view, bool replace);
  virtual void dropTable(const TableName& name);
  virtual void renameTable(const TableName& name, const TableName& newName);
  // On a column, or else on the table.
  virtual void setComment(const TableName& name, const std::optional<std::string>& column,
                          const std::optional<std::string>& comment);
};

}  // namespace rubato
