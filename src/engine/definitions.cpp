#include "engine/definitions.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "expr/evaluator.h"
#include "sql/printer.h"
#include "type/coercion.h"

namespace rubato {
namespace {

struct PropertyFamily {
  std::string_view noun;
  ErrorCode code;
  std::vector<PropertySpec> specs;
};

PropertyFamily familyOf(PropertyHolder holder, Connector& connector) {
  switch (holder) {
    case PropertyHolder::kSchema:
      return {"schema", ErrorCode::kInvalidSchemaProperty, connector.schemaPropertySpecs()};
    case PropertyHolder::kTable:
      return {"table", ErrorCode::kInvalidTableProperty, connector.tablePropertySpecs()};
    case PropertyHolder::kView:
      return {"view", ErrorCode::kInvalidTableProperty};
    default:
      return {"column", ErrorCode::kInvalidColumnProperty};
  }
}

Value propertyValue(const ast::Property& property, const Type& type, std::string_view subject, ErrorCode code,
                    const StatementContext& context) {
  const SourcePosition position = property.name.position;
  const Value value = bindConstant(*property.value, context.binding);
  if (commonSupertype(value.type(), type) != type) {
    failAt(position, code, "Invalid value for {}: Cannot convert [{}] to {}", subject,
           printSql(*property.value), type);
  }
  if (value.isNull()) failAt(position, code, "Invalid null value for {}", subject);
  return evaluateConstant(makeCast(makeLiteral(value), type));
}

bool mentionsUnknown(const Type& type) {
  return type.is(TypeKind::kUnknown) || std::ranges::any_of(type.children(), mentionsUnknown);
}

}  // namespace

ObjectProperties bindProperties(std::span<const ast::Property> given, PropertyHolder holder,
                                const std::string& catalog, const StatementContext& context) {
  const PropertyFamily family = familyOf(holder, context.requireCatalog(catalog));
  ObjectProperties properties;
  std::set<std::string_view> seen;
  for (const ast::Property& property : given) {
    const ast::Identifier& name = property.name;
    if (!seen.insert(name.name).second)
      failAt(name.position, ErrorCode::kDuplicateProperty, "Duplicate property: {}", name.name);
    const auto spec = std::ranges::find(family.specs, name.name, &PropertySpec::name);
    if (spec == family.specs.end()) {
      std::vector<std::string> names;
      std::ranges::transform(family.specs, std::back_inserter(names), &PropertySpec::name);
      failAt(name.position, family.code, "Catalog '{}' {} property '{}' does not exist{}", catalog,
             family.noun, name.name, didYouMean(name.name, names));
    }
    if (!property.value) continue;
    const std::string subject = fmt::format("catalog '{}' {} property '{}'", catalog, family.noun, name.name);
    properties[name.name] = propertyValue(property, spec->type, subject, family.code, context);
  }
  return properties;
}

ColumnSchema declaredColumn(const ast::ColumnDefinition& column, const std::string& catalog,
                            const StatementContext& context) {
  const SourcePosition position = column.name.position;
  if (column.notNull) failAt(position, ErrorCode::kNotSupported, "NOT NULL columns are not supported");
  if (column.defaultValue) failAt(position, ErrorCode::kNotSupported, "Default values are not supported");
  bindProperties(column.properties, PropertyHolder::kColumn, catalog, context);
  try {
    return {column.name.name, bindType(column.type), column.comment};
  } catch (const Error& error) {
    throw Error(error.code() == ErrorCode::kTypeMismatch ? ErrorCode::kTypeNotFound : error.code(),
                error.message(), position);
  }
}

std::vector<ColumnSchema> queryColumns(const BoundQuery& bound, std::span<const ast::Identifier> aliases) {
  const std::vector<Column>& outputs = bound.plan->outputs();
  if (!aliases.empty() && aliases.size() != outputs.size()) {
    failAt(aliases.front().position, ErrorCode::kMismatchedColumnAliases,
           "Column alias list has {} entries but relation has {} columns", aliases.size(), outputs.size());
  }
  std::vector<ColumnSchema> columns;
  columns.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    columns.push_back({aliases.empty() ? asciiLower(bound.givenNames[i]) : aliases[i].name, outputs[i].type});
  }
  return columns;
}

void checkColumns(std::span<const ColumnSchema> columns, const StatementContext& context) {
  std::set<std::string_view> names;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (name.empty()) {
      context.refuse(ErrorCode::kMissingColumnName, "Column name not specified at position {}", i + 1);
    }
    if (!names.insert(name).second) {
      context.refuse(ErrorCode::kDuplicateColumnName, "Column name '{}' specified more than once", name);
    }
    if (mentionsUnknown(columns[i].type))
      context.refuse(ErrorCode::kColumnTypeUnknown, "Column type is unknown: {}", name);
  }
}

}  // namespace rubato
