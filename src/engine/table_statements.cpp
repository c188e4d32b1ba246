#include <algorithm>
#include <set>

#include "base/text.h"
#include "engine/statements.h"

namespace rubato {
namespace {

void refuseProperties(const std::vector<ast::Property>& properties, ErrorCode code, std::string_view kind,
                      const std::string& catalog) {
  if (properties.empty()) return;
  const ast::Identifier& name = properties.front().name;
  failAt(name.position, code, "Catalog '{}' {} property '{}' does not exist", catalog, kind, name.name);
}

bool mentionsUnknown(const Type& type) {
  return type.is(TypeKind::kUnknown) || std::ranges::any_of(type.children(), mentionsUnknown);
}

void checkColumns(const std::vector<ColumnSchema>& columns, const StatementContext& context) {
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

ColumnSchema declaredColumn(const ast::ColumnDefinition& column, const std::string& catalog) {
  const SourcePosition position = column.name.position;
  if (column.notNull) failAt(position, ErrorCode::kNotSupported, "NOT NULL columns are not supported");
  if (column.defaultValue) failAt(position, ErrorCode::kNotSupported, "Default values are not supported");
  refuseProperties(column.properties, ErrorCode::kInvalidColumnProperty, "column", catalog);
  try {
    return {column.name.name, bindType(column.type), column.comment};
  } catch (const Error& error) {
    throw Error(error.code() == ErrorCode::kTypeMismatch ? ErrorCode::kTypeNotFound : error.code(),
                error.message(), position);
  }
}

std::vector<ColumnSchema> declaredColumns(const ast::CreateTable& create, const std::string& catalog,
                                          const StatementContext& context) {
  std::vector<ColumnSchema> columns;
  for (const ast::ColumnDefinition& column : create.columns) {
    if (!column.like) {
      columns.push_back(declaredColumn(column, catalog));
      continue;
    }
    const TablePtr model = context.requireTable(*column.like);
    for (const ColumnSchema& copied : model->visibleColumns())
      columns.push_back({asciiLower(copied.name), copied.type, copied.comment});
  }
  return columns;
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

void answerCount(int64_t rows, StatementContext& context) {
  context.report.updateCount = rows;
  context.answer({{"rows", Type::bigint()}}, {{Value::bigint(rows)}});
}

// Returns the number of rows. A null plan has none.
int64_t write(PlanPtr plan, TableSink& table, StatementContext& context) {
  int64_t rows = 0;
  if (plan) {
    context.runBound(std::move(plan), [&](const Batch& batch) {
      table.append(batch);
      rows += batch.rows();
    });
  }
  context.query.checkCancelled();
  table.commit();
  return rows;
}

int64_t createTable(const ast::CreateTable& create, const TableName& name, StatementContext& context) {
  Connector& connector = context.requireCatalog(name.catalog);
  refuseProperties(create.properties, ErrorCode::kInvalidTableProperty, "table", name.catalog);
  const BoundQuery bound = create.query ? bindQuery(*create.query, context.binding) : BoundQuery{};
  const std::vector<ColumnSchema> columns = create.query ? queryColumns(bound, create.columnAliases)
                                                         : declaredColumns(create, name.catalog, context);
  checkColumns(columns, context);
  const int64_t rows =
      write(create.withData ? bound.plan : nullptr, *connector.createTable(name, columns), context);
  if (create.comment) connector.setComment(name, std::nullopt, create.comment);
  return rows;
}

void dropRelation(const TablePtr& table, const StatementContext& context) {
  if (table) context.requireCatalog(table->name().catalog).dropTable(table->name());
}

}  // namespace

void run(const ast::CreateSchema& create, StatementContext& context) {
  context.report.updateType = "CREATE SCHEMA";
  const SchemaName name = context.qualifySchema(create.name);
  Connector& connector = context.requireCatalog(name.catalog);
  refuseProperties(create.properties, ErrorCode::kInvalidSchemaProperty, "schema", name.catalog);
  if (!connector.hasSchema(name.schema)) {
    connector.createSchema(name.schema);
  } else if (!create.ifNotExists) {
    context.refuse(ErrorCode::kSchemaAlreadyExists, "Schema '{}.{}' already exists", name.catalog,
                   name.schema);
  }
}

void run(const ast::DropSchema& drop, StatementContext& context) {
  context.report.updateType = "DROP SCHEMA";
  const SchemaName name = context.qualifySchema(drop.name);
  Connector* connector = context.findSchema(name);
  if (!connector) {
    if (drop.ifExists) return;
    context.refuse(ErrorCode::kSchemaNotFound, "Schema '{}.{}' does not exist", name.catalog, name.schema);
  }
  for (const std::string& table : connector->tables(name.schema)) {
    if (!drop.cascade) {
      context.refuse(ErrorCode::kSchemaNotEmpty, "Cannot drop non-empty schema '{}'", name.schema);
    }
    connector->dropTable({name.catalog, name.schema, table});
  }
  connector->dropSchema(name.schema);
}

void run(const ast::CreateTable& create, StatementContext& context) {
  context.report.updateType = "CREATE TABLE";
  const TableName name = qualifyTableName(create.name, context.binding);
  if (create.orReplace) fail(ErrorCode::kNotSupported, "This connector does not support replacing tables");
  const bool exists = context.findTable(name) != nullptr;
  if (exists && !create.ifNotExists) {
    context.refuse(ErrorCode::kTableAlreadyExists, "{} '{}' already exists",
                   create.query ? "Destination table" : "Table", name.toString());
  }
  const int64_t rows = exists ? 0 : createTable(create, name, context);
  if (create.query) answerCount(rows, context);
}

void run(const ast::Insert& insert, StatementContext& context) {
  context.report.updateType = "INSERT";
  const TablePtr table = context.requireTable(insert.table);
  PlanPtr plan = bindInsert(insert, *table, context.binding);
  const TableName& name = table->name();
  answerCount(write(std::move(plan), *context.requireCatalog(name.catalog).insertInto(name), context),
              context);
}

void run(const ast::DropTable& drop, StatementContext& context) {
  context.report.updateType = "DROP TABLE";
  const IfAbsent ifAbsent{.ifExists = drop.ifExists, .otherKind = ErrorCode::kGenericUserError};
  dropRelation(context.findRelation(ast::ObjectKind::kTable, drop.name, ifAbsent), context);
}

void run(const ast::CreateView& create, StatementContext& context) {
  context.report.updateType = "CREATE VIEW";
  const TableName name = qualifyTableName(create.name, context.binding);
  Connector& connector = context.requireCatalog(name.catalog);
  if (!context.binding.parameters.empty())
    context.refuse(ErrorCode::kNotSupported, "A view cannot have parameters");
  refuseProperties(create.properties, ErrorCode::kInvalidTableProperty, "view", name.catalog);
  if (const TablePtr old = context.findTable(name)) {
    if (!old->view() || !create.orReplace) {
      context.refuse(ErrorCode::kTableAlreadyExists, "{} already exists: '{}'",
                     old->view() ? "View" : "Table", name.toString());
    }
    context.replacedView = name;
  }
  const std::vector<ColumnSchema> columns = queryColumns(bindQuery(*create.query, context.binding), {});
  checkColumns(columns, context);
  const ViewDefinition view{create.sql, context.session.catalog, context.session.schema,
                            create.security == "invoker"};
  connector.createView(name, columns, view, create.orReplace);
  if (create.comment) connector.setComment(name, std::nullopt, create.comment);
}

void run(const ast::DropView& drop, StatementContext& context) {
  context.report.updateType = "DROP VIEW";
  const IfAbsent ifAbsent{drop.ifExists, ErrorCode::kGenericUserError, ErrorCode::kGenericUserError};
  dropRelation(context.findRelation(ast::ObjectKind::kView, drop.name, ifAbsent), context);
}

}  // namespace rubato
