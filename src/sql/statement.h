#pragma once

#include "sql/ast.h"
#include "sql/extended_syntax.h"

// The trees of whole statements. A field that holds keywords has them in lower case.
namespace rubato::ast {

struct Statement;

enum class ObjectKind : uint8_t {
  kCatalog,
  kSchema,
  kTable,
  kView,
  kMaterializedView,
  kColumn,
  kFunction,
  kRole
};

// "MATERIALIZED VIEW"
std::string_view keywordsOf(ObjectKind kind);

struct Principal {
  // "user", "role" or empty; or "current_user" or "current_role", which have no name.
  std::string kind;
  Identifier name;
};

// ---- The session ----

struct Use {
  // The schema, or the catalog and the schema.
  QualifiedName schema;
};

struct SetSession {
  QualifiedName name;
  ExpressionPtr value;
};

struct ResetSession {
  QualifiedName name;
};

struct SetTimeZone {
  // Null for LOCAL.
  ExpressionPtr zone;
};

struct SetPath {
  std::vector<QualifiedName> schemas;
};

struct SessionAuthorization {
  // Absent for RESET.
  std::optional<std::string> user;
};

struct Transaction {
  // "start transaction", "commit" or "rollback".
  std::string action;
  // "read only", "isolation level serializable", ...
  std::vector<std::string> modes;
};

struct Prepare {
  Identifier name;
  // The text of the statement after FROM, known to parse.
  std::string sql;
};

struct Execute {
  Identifier name;
  Expressions parameters;
};

struct ExecuteImmediate {
  // Not yet parsed.
  std::string sql;
  Expressions parameters;
};

struct Deallocate {
  Identifier name;
};

// DESCRIBE INPUT or DESCRIBE OUTPUT.
struct DescribePrepared {
  Identifier name;
  bool input = false;
};

// ---- Metadata ----

struct Explain {
  bool analyze = false;
  bool verbose = false;
  // The options TYPE and FORMAT in lower case, or empty.
  std::string type;
  std::string format;
  std::shared_ptr<const Statement> statement;
};

// SHOW ... [FROM source] [LIKE pattern [ESCAPE escape]]; DESCRIBE t is SHOW COLUMNS FROM t.
struct Show {
  enum class Subject : uint8_t { kCatalogs, kSchemas, kTables, kColumns, kSession, kFunctions };

  Subject subject = Subject::kCatalogs;
  std::optional<QualifiedName> source;
  // Instead of `source`, for the columns of 'path/or/glob'.
  std::optional<std::string> path;
  std::optional<std::string> pattern;
  std::optional<std::string> escape;
};

struct ShowCreate {
  ObjectKind kind = ObjectKind::kTable;
  QualifiedName name;
};

struct ShowStats {
  std::variant<QualifiedName, QueryPtr> source;
};

// ---- Definitions ----

struct CreateCatalog {
  Identifier name;
  bool ifNotExists = false;
  Identifier connector;
  std::optional<std::string> comment;
  std::optional<Principal> owner;
  std::vector<Property> properties;
};

struct CreateSchema {
  QualifiedName name;
  bool ifNotExists = false;
  std::optional<Principal> owner;
  std::vector<Property> properties;
};

struct ColumnDefinition {
  Identifier name;
  TypeName type;
  ExpressionPtr defaultValue;
  bool notNull = false;
  std::optional<std::string> comment;
  std::vector<Property> properties;
  // LIKE t stands for the columns of t, and has none of the fields above.
  std::optional<QualifiedName> like;
  bool includingProperties = false;
};

// It has either `columns`, or `query` and perhaps `columnAliases`.
struct CreateTable {
  QualifiedName name;
  bool orReplace = false;
  bool ifNotExists = false;
  std::vector<ColumnDefinition> columns;
  std::vector<Identifier> columnAliases;
  QueryPtr query;
  bool withData = true;
  std::optional<std::string> comment;
  std::vector<Property> properties;
};

struct CreateView {
  QualifiedName name;
  bool orReplace = false;
  std::optional<std::string> comment;
  // "definer", "invoker" or empty.
  std::string security;
  std::vector<Property> properties;
  QueryPtr query;
  // The query as it was written.
  std::string sql;
};

struct CreateMaterializedView {
  QualifiedName name;
  bool orReplace = false;
  bool ifNotExists = false;
  ExpressionPtr gracePeriod;
  // "inline", "fail" or empty.
  std::string whenStale;
  std::optional<std::string> comment;
  std::vector<Property> properties;
  QueryPtr query;
};

struct CreateFunction {
  bool orReplace = false;
  Routine routine;
};

struct DropSchema {
  QualifiedName name;
  bool ifExists = false;
  bool cascade = false;
};

struct DropTable {
  QualifiedName name;
  bool ifExists = false;
};

struct DropView {
  QualifiedName name;
  bool ifExists = false;
};

// Of a catalog, a materialized view, a function or a role.
struct DropObject {
  ObjectKind kind = ObjectKind::kCatalog;
  QualifiedName name;
  bool ifExists = false;
  bool cascade = false;
  // Of a function.
  std::optional<std::vector<RoutineParameter>> parameters;
  // Of a role.
  std::optional<Identifier> catalog;
};

// What follows ALTER: a schema, a table, a view or a materialized view.
struct AlterTarget {
  ObjectKind kind = ObjectKind::kTable;
  bool ifExists = false;
  QualifiedName name;
};

struct Rename {
  AlterTarget target;
  QualifiedName newName;
};

struct SetProperties {
  AlterTarget target;
  std::vector<Property> properties;
};

struct SetOwner {
  AlterTarget target;
  Principal owner;
};

struct AddColumn {
  AlterTarget target;
  bool ifNotExists = false;
  // The a.b of a.b.c, when a field is added to a row.
  std::vector<Identifier> parents;
  ColumnDefinition column;
  // "first", "last", "after" or empty.
  std::string place;
  std::optional<Identifier> after;
};

// Here and below, a column of several parts is a field of a row.
struct DropColumn {
  AlterTarget target;
  bool ifExists = false;
  QualifiedName column;
};

struct RenameColumn {
  AlterTarget target;
  bool ifExists = false;
  QualifiedName column;
  Identifier newName;
};

struct AlterColumn {
  AlterTarget target;
  QualifiedName column;
  // "set data type", "set default", "drop default", "set not null" or "drop not null".
  std::string action;
  std::optional<TypeName> type;
  ExpressionPtr defaultValue;
};

// COMMENT ON a table, a view or a column.
struct Comment {
  ObjectKind kind = ObjectKind::kTable;
  QualifiedName name;
  // Absent for NULL.
  std::optional<std::string> text;
};

// ---- Changes to data ----

struct Truncate {
  QualifiedName table;
};

struct Delete {
  QualifiedName table;
  ExpressionPtr where;
};

struct Assignment {
  Identifier column;
  ExpressionPtr value;
};

struct Update {
  QualifiedName table;
  std::vector<Assignment> assignments;
  ExpressionPtr where;
};

struct MergeCase {
  // "update" or "delete" for WHEN MATCHED, "insert" for WHEN NOT MATCHED.
  std::string action;
  ExpressionPtr condition;
  std::vector<Assignment> assignments;
  // Of an insert.
  std::vector<Identifier> columns;
  Expressions values;
};

struct Merge {
  QualifiedName table;
  std::optional<Identifier> alias;
  RelationPtr source;
  ExpressionPtr on;
  std::vector<MergeCase> cases;
};

// REFRESH MATERIALIZED VIEW v, or ALTER VIEW v REFRESH.
struct RefreshView {
  bool materialized = false;
  QualifiedName name;
  ExpressionPtr where;
};

struct Analyze {
  QualifiedName table;
  std::vector<Property> properties;
};

struct ProcedureArgument {
  std::optional<Identifier> name;
  ExpressionPtr value;
};

struct CallProcedure {
  QualifiedName name;
  std::vector<ProcedureArgument> arguments;
};

// ALTER TABLE t EXECUTE procedure
struct TableExecute {
  AlterTarget target;
  Identifier procedure;
  std::vector<ProcedureArgument> arguments;
  ExpressionPtr where;
};

// ---- Access control ----

struct CreateRole {
  Identifier name;
  std::optional<Principal> admin;
  std::optional<Identifier> catalog;
};

struct SetRole {
  // "all" or "none"; empty if there is a name.
  std::string keyword;
  std::optional<Identifier> name;
  std::optional<Identifier> catalog;
};

struct RoleGrant {
  bool revoke = false;
  std::vector<Identifier> roles;
  std::vector<Principal> grantees;
  bool adminOption = false;
  std::optional<Principal> grantor;
  std::optional<Identifier> catalog;
};

struct PrivilegeGrant {
  // "grant", "deny" or "revoke".
  std::string action;
  // "select", "insert", ...; empty for ALL PRIVILEGES.
  std::vector<std::string> privileges;
  bool onSchema = false;
  QualifiedName object;
  Principal grantee;
  bool grantOption = false;
};

struct ShowAccess {
  // "grants", "roles", "current roles" or "role grants".
  std::string subject;
  // The table of grants, or the catalog of roles.
  std::optional<QualifiedName> source;
};

struct Statement {
  std::variant<QueryPtr, Explain, Use, SetSession, ResetSession, SetTimeZone, SetPath, SessionAuthorization,
               Transaction, Prepare, Execute, ExecuteImmediate, Deallocate, DescribePrepared, Show,
               ShowCreate, ShowStats, CreateCatalog, CreateSchema, CreateTable, CreateView,
               CreateMaterializedView, CreateFunction, DropSchema, DropTable, DropView, DropObject, Rename,
               SetProperties, SetOwner, AddColumn, DropColumn, RenameColumn, AlterColumn, Comment, Insert,
               Truncate, Delete, Update, Merge, RefreshView, Analyze, CallProcedure, TableExecute, CreateRole,
               SetRole, RoleGrant, PrivilegeGrant, ShowAccess>
      node;
  SourcePosition position;
  // How many `?` it holds. Those of a statement inside PREPARE do not count.
  int32_t parameterCount = 0;
  // The keywords that tell its kind, for messages: "ALTER TABLE RENAME COLUMN".
  std::string name;
};

}  // namespace rubato::ast
