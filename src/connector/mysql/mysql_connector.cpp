// What MySQL's information_schema says about tables.
#include "connector/mysql/mysql.h"
#include "connector/remote/database_connectors.h"
#include "connector/remote/remote_connector.h"

namespace rubato::remote::mysql {
namespace {

constexpr double kRowsOfUnknownTable = 1000;

int64_t integerOf(const std::optional<std::string>& text) {
  return static_cast<int64_t>(numberOf(text).value_or(0));
}

std::optional<std::string> commentOf(const std::optional<std::string>& text) {
  return text == "" ? std::nullopt : text;
}

// "[1, 20, 3]"
double sumOfList(std::string_view list) {
  double sum = 0;
  for (size_t start = 1, end = 0; start < list.size(); start = end + 2) {
    end = std::min(list.find_first_of(",]", start), list.size());
    sum += numberOf(std::string(list.substr(start, end - start))).value_or(0);
  }
  return sum;
}

bool isInternal(const std::string& schema) {
  return schema == "information_schema" || schema == "mysql" || schema == "sys";
}

// Names hold no character beyond U+FFFF, and comparing one with them is an error.
bool canBeName(std::string_view name) {
  return std::ranges::none_of(name, [](char byte) { return static_cast<uint8_t>(byte) >= 0xF0; });
}

class MySqlDatabase final : public Database {
 public:
  MySqlDatabase(const CatalogProperties& properties, Settings settings)
      : Database(properties, mysql::dialect(), std::move(settings.connections)), values_(settings.values) {}

  std::vector<std::string> schemas(Connection& connection) const override {
    std::vector<std::string> names =
        firstColumnOf(connection.query("SELECT schema_name FROM information_schema.schemata"));
    std::erase_if(names, isInternal);
    return names;
  }

  std::vector<std::string> tables(Connection& connection, const std::string& schema) const override {
    return firstColumnOf(connection.query(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = " + dialect().text(schema)));
  }

  std::optional<TableDescription> describe(Connection& connection, const RemoteName& name) const override {
    if (isInternal(name.schema) || !canBeName(name.schema + name.table)) return std::nullopt;
    const std::vector<TextRow> rows = connection.query(fmt::format(
        "SELECT table_schema, table_name, (SELECT max(table_comment) FROM information_schema.tables WHERE {0}"
        " AND table_type <> 'VIEW'), column_comment, column_name, is_nullable, data_type, column_type,"
        " character_maximum_length, coalesce(numeric_precision, datetime_precision), numeric_scale, "
        "collation_name"
        " FROM information_schema.columns WHERE {0} ORDER BY ordinal_position",
        isNamed(name)));
    TableDescription table{.name = name};
    for (const TextRow& row : rows) {
      // The server's comparison may ignore case and trailing spaces.
      if (row[0] != name.schema || row[1] != name.table) continue;
      table.comment = commentOf(row[2]);
      const auto definition = std::span(row).subspan(4);
      table.definition += definitionOf(definition);
      if (std::optional<RemoteColumn> column = columnOf(definition)) {
        column->schema.comment = commentOf(row[3]);
        table.columns.push_back(std::move(*column));
      }
    }
    return table.definition.empty() ? std::nullopt : std::optional(std::move(table));
  }

  TableEstimates estimate(Connection& connection, const TableDescription& table) const override {
    const std::string named = isNamed(table.name);
    const std::vector<TextRow> sizes =
        connection.query("SELECT table_rows FROM information_schema.tables WHERE " + named);
    TableEstimates estimates{
        std::max(sizes.empty() ? 0 : numberOf(sizes[0][0]).value_or(kRowsOfUnknownTable), 1.0)};
    addHistograms(connection, table.name, estimates);
    for (const TextRow& row : connection.query(
             "SELECT max(CASE WHEN seq_in_index = 1 THEN column_name END), min(cardinality), count(*) = 1 AND"
             " max(non_unique) = 0 FROM information_schema.statistics WHERE " +
             named + " GROUP BY index_name")) {
      const double distinct = row[2] == "1" ? estimates.rows : numberOf(row[1]).value_or(0);
      if (row[0] && distinct > 0) estimates.columns[textOf(row[0])].distinctValues = distinct;
    }
    return estimates;
  }

 private:
  std::string isNamed(const RemoteName& name, std::string_view schemaColumn = "table_schema") const {
    return fmt::format("{} = {} AND table_name = {}", schemaColumn, dialect().text(name.schema),
                       dialect().text(name.table));
  }

  std::optional<RemoteColumn> columnOf(std::span<const std::optional<std::string>> row) const {
    const StoredType stored{.name = textOf(row[2]),
                            .declaration = textOf(row[3]),
                            .length = integerOf(row[4]),
                            .precision = static_cast<int32_t>(integerOf(row[5])),
                            .scale = static_cast<int32_t>(integerOf(row[6])),
                            .collation = textOf(row[7])};
    std::optional<RemoteColumn> column = mapType(stored, typeOptions(), values_);
    if (!column) return std::nullopt;
    column->schema.name = textOf(row[0]);
    column->schema.nullable = column->schema.nullable || row[1] == "YES";
    return column;
  }

  // ANALYZE TABLE ... UPDATE HISTOGRAM makes them. A bucket holds one value, or says how many.
  void addHistograms(Connection& connection, const RemoteName& name, TableEstimates& estimates) const {
    // Servers before MySQL 8 have none, and skip the comment.
    if (connection.query("SELECT 1 FROM DUAL WHERE false /*!80004 OR true */").empty()) return;
    for (const TextRow& row : connection.query(
             "SELECT column_name, histogram->'$.buckets[*][3]', json_length(histogram, '$.buckets'),"
             " histogram->'$.\"null-values\"' FROM information_schema.column_statistics WHERE " +
             isNamed(name, "schema_name"))) {
      estimates.columns[textOf(row[0])] = {
          .distinctValues = row[1] ? sumOfList(textOf(row[1])) : numberOf(row[2]),
          .nullFraction = numberOf(row[3]).value_or(0)};
    }
  }

  ValueOptions values_;
};

}  // namespace
}  // namespace rubato::remote::mysql

std::unique_ptr<rubato::Connector> rubato::makeMysqlConnector(const CatalogProperties& properties) {
  using namespace remote;
  return makeRemoteConnector(
      properties, std::make_unique<mysql::MySqlDatabase>(properties, mysql::readSettings(properties)));
}
