#include "spi/connector.h"

#include <algorithm>

namespace rubato {
namespace {

[[noreturn]] void refuse(std::string_view action) {
  fail(ErrorCode::kNotSupported, "This connector does not support {}", action);
}

}  // namespace

bool Connector::hasSchema(const std::string& schema) { return std::ranges::count(schemas(), schema) > 0; }

std::vector<std::string> Connector::views(const std::string&) { return {}; }

void Connector::forEachTable(const SchemaName& schema, std::span<const std::string> names,
                             FunctionRef<void(const Table&)> visit) {
  for (const std::string& name : names) {
    if (const TablePtr table = findTable({schema.catalog, schema.schema, name})) visit(*table);
  }
}

void Connector::createView(const NewRelation&, const ViewDefinition&, bool) { refuse("creating views"); }

void Connector::setComment(const TableName&, const std::optional<std::string>&,
                           const std::optional<std::string>&) {
  refuse("setting comments");
}

void Connector::renameTable(const TableName&, const TableName&) { refuse("renaming tables"); }
void Connector::createSchema(const std::string&, const ObjectProperties&, const std::string&) {
  refuse("creating schemas");
}
void Connector::dropSchema(const std::string&) { refuse("dropping schemas"); }
void Connector::dropTable(const TableName&) { refuse("dropping tables"); }
std::unique_ptr<TableSink> Connector::insertInto(const Table&, const WriteSession&) { refuse("inserts"); }
void Connector::renameSchema(const std::string&, const std::string&) { refuse("renaming schemas"); }
void Connector::addColumn(const TableName&, const ColumnSchema&) { refuse("adding columns"); }
void Connector::dropColumn(const TableName&, const std::string&) { refuse("dropping columns"); }

void Connector::renameColumn(const TableName&, const std::string&, const std::string&) {
  refuse("renaming columns");
}

std::unique_ptr<TableSink> Connector::createTable(const NewRelation&, const WriteSession&) {
  refuse("creating tables");
}

}  // namespace rubato
