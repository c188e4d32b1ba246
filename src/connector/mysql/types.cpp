// Which of Trino's types a MySQL column has, and the SQL that reads it as that type.
#include "connector/mysql/mysql.h"

namespace rubato::remote::mysql {
namespace {

RemoteColumn exactly(Type type, std::string reading = "{0}") {
  return {.schema = {.type = std::move(type), .nullable = false}, .reading = std::move(reading)};
}

RemoteColumn inexactly(Type type, std::string reading = "{0}") {
  RemoteColumn column = exactly(std::move(type), std::move(reading));
  column.exact = false;
  return column;
}

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool isUnsigned(const StoredType& stored) {
  return stored.collation.empty() && stored.declaration.find(" unsigned") != std::string::npos;
}

std::optional<RemoteColumn> mapInteger(const StoredType& stored) {
  const std::string& name = stored.name;
  const bool widened = isUnsigned(stored);
  if (name == "bit") return exactly(Type::boolean(), "({0} <> 0)");
  if (name == "tinyint") return exactly(widened ? Type::smallint() : Type::tinyint());
  if (name == "smallint") return exactly(widened ? Type::integer() : Type::smallint());
  if (name == "mediumint") return exactly(Type::integer());
  if (name == "int") return exactly(widened ? Type::bigint() : Type::integer());
  if (name == "bigint") return exactly(widened ? Type::decimal(20, 0) : Type::bigint());
  return std::nullopt;
}

std::optional<RemoteColumn> mapFraction(const StoredType& stored, const TypeOptions& options) {
  // As every client that reads text sees it: with six digits.
  if (stored.name == "float") return inexactly(Type::real(), "CAST({0} AS CHAR)");
  if (stored.name == "double") {
    // Given a number of digits, they are compared with a tolerance.
    const bool hasDigits = stored.declaration.find('(') != std::string::npos;
    return hasDigits ? inexactly(Type::doublePrecision()) : exactly(Type::doublePrecision());
  }
  if (stored.name != "decimal") return std::nullopt;
  if (stored.precision <= Type::kMaxDecimalPrecision)
    return exactly(Type::decimal(stored.precision, stored.scale));
  const std::optional<Type> rounded = options.oversizedDecimal(stored.scale);
  return rounded ? std::optional(inexactly(*rounded)) : std::nullopt;
}

std::optional<RemoteColumn> mapString(const StoredType& stored) {
  const std::string& name = stored.name;
  if (name == "json") return inexactly(Type::json());
  if (name.ends_with("binary") || name.ends_with("blob")) return exactly(Type::varbinary());
  if (name.starts_with("geom") || name.ends_with("point") || name.ends_with("linestring") ||
      name.ends_with("polygon")) {
    return inexactly(Type::varbinary());
  }
  if (!isAmong(name, {"char", "varchar", "enum", "set"}) && !name.ends_with("text")) return std::nullopt;
  const auto length = static_cast<int32_t>(std::min<int64_t>(stored.length, Type::kUnbounded));
  // Members would be sorted, and sometimes compared, by their numbers.
  RemoteColumn column =
      exactly(isAmong(name, {"char", "set"}) ? Type::character(length) : Type::varchar(length),
              isAmong(name, {"enum", "set"}) ? "CONCAT({0})" : "{0}");
  column.collation = stored.collation;
  return column;
}

std::optional<RemoteColumn> mapTime(const StoredType& stored, const ValueOptions& values) {
  const std::string& name = stored.name;
  if (name == "time") return inexactly(Type::time(stored.precision));
  if (name == "year")
    return values.yearIsDate ? exactly(Type::date(), "MAKEDATE({0}, 1)")
                             : exactly(Type::smallint(), "({0} + 0)");
  if (!isAmong(name, {"date", "datetime", "timestamp"})) return std::nullopt;
  RemoteColumn column = exactly(name == "date"       ? Type::date()
                                : name == "datetime" ? Type::timestamp(stored.precision)
                                                     : Type::timestampWithZone(stored.precision));
  if (values.zeroDates == ZeroDates::kError) return column;
  column.schema.nullable = values.zeroDates == ZeroDates::kNull;
  const char* first = name == "date" ? "DATE '0001-01-01'" : "TIMESTAMP '0001-01-01 00:00:00'";
  column.reading = fmt::format("IF({{0}} + 0 = 0, {}, {{0}})", column.schema.nullable ? "NULL" : first);
  return column;
}

RemoteColumn asText() {
  RemoteColumn column = exactly(Type::varchar(), "CAST(CAST({0} AS CHAR) AS BINARY)");
  column.collation = kByteCollation;
  return column;
}

}  // namespace

std::optional<RemoteColumn> mapType(const StoredType& stored, const TypeOptions& options,
                                    const ValueOptions& values) {
  if (options.isForcedToVarchar(stored.name + (isUnsigned(stored) ? " unsigned" : ""))) return asText();
  std::optional<RemoteColumn> column = mapInteger(stored);
  if (!column) column = mapFraction(stored, options);
  if (!column) column = mapString(stored);
  if (!column) column = mapTime(stored, values);
  return column || !options.unsupportedAsVarchar ? column : asText();
}

}  // namespace rubato::remote::mysql
