// Changes to tables and views that exist.
#include <algorithm>

#include "base/text.h"
#include "engine/definitions.h"
#include "engine/statements.h"

namespace rubato {
namespace {

using ast::ObjectKind;

bool hasColumn(const Table& table, const ast::Identifier& name) {
  return std::ranges::count(table.columns(), name.name, &ColumnSchema::name) > 0;
}

void requireColumn(const Table& table, const ast::Identifier& name, const StatementContext& context) {
  if (hasColumn(table, name)) return;
  std::vector<std::string> names;
  std::ranges::transform(table.columns(), std::back_inserter(names), &ColumnSchema::name);
  context.refuse(ErrorCode::kColumnNotFound, "Column '{}' does not exist{}", name.name,
                 didYouMean(name.name, names));
}

// Null if it is missing and may be.
TablePtr alteredTable(const ast::AlterTarget& target, StatementContext& context) {
  context.report.updateType = "ALTER TABLE";
  return context.findRelation(target.kind, target.name, {.ifExists = target.ifExists});
}

// No connector can do these, but a wrong name is the first thing to report.
[[noreturn]] void refuseChange(std::string_view action) {
  fail(ErrorCode::kNotSupported, "This connector does not support {}", action);
}

// Null if the table or the column is missing and may be.
TablePtr tableOfColumn(const ast::AlterTarget& target, const ast::QualifiedName& column, bool ifExists,
                       StatementContext& context) {
  TablePtr table = alteredTable(target, context);
  if (!table || (ifExists && !hasColumn(*table, column.parts.front()))) return nullptr;
  requireColumn(*table, column.parts.front(), context);
  return table;
}

void changeRows(const ast::QualifiedName& table, std::string_view action, StatementContext& context) {
  context.findRelation(ObjectKind::kTable, table, {.otherKind = ErrorCode::kNotSupported});
  refuseChange(action);
}

void renameSchema(const ast::Rename& rename, const StatementContext& context) {
  const SchemaName name = context.qualifySchema(rename.target.name);
  Connector* connector = context.findSchema(name);
  if (!connector)
    context.refuse(ErrorCode::kSchemaNotFound, "Schema '{}.{}' does not exist", name.catalog, name.schema);
  const std::string& newName = rename.newName.parts.back().name;
  if (connector->hasSchema(newName)) {
    context.refuse(ErrorCode::kSchemaAlreadyExists, "Target schema '{}.{}' already exists", name.catalog,
                   newName);
  }
  context.report.updateType = "RENAME SCHEMA";
  connector->renameSchema(name.schema, newName);
}

void commentOnColumn(const ast::Comment& comment, StatementContext& context) {
  ast::QualifiedName tableName = comment.name;
  tableName.parts.pop_back();
  if (tableName.parts.empty()) context.refuse(ErrorCode::kMissingTable, "Table must be specified");
  const TablePtr table = context.requireTable(tableName);
  const ast::Identifier& column = comment.name.parts.back();
  requireColumn(*table, column, context);
  context.requireCatalog(table->name().catalog).setComment(table->name(), column.name, comment.text);
}

}  // namespace

void run(const ast::Rename& rename, StatementContext& context) {
  const ObjectKind kind = rename.target.kind;
  if (kind == ObjectKind::kSchema) return renameSchema(rename, context);
  if (kind == ObjectKind::kMaterializedView) refuseChange("materialized views");
  const bool isView = kind == ObjectKind::kView;
  context.report.updateType = isView ? "RENAME VIEW" : "RENAME TABLE";
  const TablePtr table =
      context.findRelation(kind, rename.target.name,
                           {.ifExists = rename.target.ifExists,
                            .otherKind = isView ? ErrorCode::kTableNotFound : ErrorCode::kGenericUserError});
  if (!table) return;
  // A name with fewer parts is relative to the old name.
  BindContext relative = context.binding;
  relative.catalog = table->name().catalog;
  relative.schema = table->name().schema;
  const TableName newName = qualifyTableName(rename.newName, relative);
  Connector& connector = context.requireCatalog(newName.catalog);
  if (const TablePtr taken = context.findTable(newName)) {
    context.refuse(taken->view() ? ErrorCode::kGenericUserError : ErrorCode::kTableAlreadyExists,
                   "Target {} '{}' already exists", taken->view() ? "view" : "table", newName.toString());
  }
  if (newName.catalog != relative.catalog)
    context.refuse(ErrorCode::kNotSupported, "Renaming across catalogs is not supported");
  connector.renameTable(table->name(), newName);
}

void run(const ast::Comment& comment, StatementContext& context) {
  context.report.updateType = "COMMENT";
  if (comment.kind == ObjectKind::kColumn) return commentOnColumn(comment, context);
  const TableName name = context.findRelation(comment.kind, comment.name, {})->name();
  context.requireCatalog(name.catalog).setComment(name, std::nullopt, comment.text);
}

void run(const ast::AddColumn& add, StatementContext& context) {
  const TablePtr table = alteredTable(add.target, context);
  if (!table) return;
  if (!add.parents.empty()) refuseChange("adding fields");
  if (hasColumn(*table, add.column.name)) {
    if (add.ifNotExists) return;
    context.refuse(ErrorCode::kColumnAlreadyExists, "Column '{}' already exists", add.column.name.name);
  }
  if (!add.place.empty() && add.place != "last") refuseChange("adding columns before others");
  const TableName& name = table->name();
  const ColumnSchema column = declaredColumn(add.column, name.catalog, context);
  checkColumns({&column, 1}, context);
  context.report.updateType = "ADD COLUMN";
  context.requireCatalog(name.catalog).addColumn(name, column);
}

void run(const ast::DropColumn& drop, StatementContext& context) {
  const TablePtr table = tableOfColumn(drop.target, drop.column, drop.ifExists, context);
  if (!table) return;
  if (drop.column.parts.size() > 1) refuseChange("dropping fields");
  context.report.updateType = "DROP COLUMN";
  context.requireCatalog(table->name().catalog).dropColumn(table->name(), drop.column.parts.front().name);
}

void run(const ast::RenameColumn& rename, StatementContext& context) {
  const TablePtr table = tableOfColumn(rename.target, rename.column, rename.ifExists, context);
  if (!table) return;
  if (rename.column.parts.size() > 1) refuseChange("renaming fields");
  if (hasColumn(*table, rename.newName))
    context.refuse(ErrorCode::kColumnAlreadyExists, "Column '{}' already exists", rename.newName.name);
  context.report.updateType = "RENAME COLUMN";
  context.requireCatalog(table->name().catalog)
      .renameColumn(table->name(), rename.column.parts.front().name, rename.newName.name);
}

void run(const ast::AlterColumn& alter, StatementContext& context) {
  if (tableOfColumn(alter.target, alter.column, false, context)) refuseChange("altering columns");
}

void run(const ast::Truncate& truncate, StatementContext& context) {
  changeRows(truncate.table, "truncating tables", context);
}
void run(const ast::Delete& remove, StatementContext& context) {
  changeRows(remove.table, "modifying table rows", context);
}
void run(const ast::Update& update, StatementContext& context) {
  changeRows(update.table, "modifying table rows", context);
}

}  // namespace rubato
