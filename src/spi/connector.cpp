#include "spi/connector.h"

#include <algorithm>

namespace rubato {
namespace {

[[noreturn]] void refuse(std::string_view action) {
  fail(ErrorCode::kNotSupported, "This connector does not support {}", action);
}

}  // namespace

bool Connector::hasSchema(const std::string& schema) { return std::ranges::count(schemas(), schema) > 0; }

void Connector::createSchema(const std::string&) { refuse("creating schemas"); }
void Connector::dropSchema(const std::string&) { refuse("dropping schemas"); }
void Connector::dropTable(const TableName&) { refuse("dropping tables"); }
std::unique_ptr<TableSink> Connector::insertInto(const TableName&) { refuse("inserts"); }

std::unique_ptr<TableSink> Connector::createTable(const TableName&, const std::vector<ColumnSchema>&) {
  refuse("creating tables");
}

}  // namespace rubato
