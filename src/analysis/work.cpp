// The statements that define things, or concern only the session. What a connector supports is not checked:
// the statement may be meant for a cluster.
#include "analysis/work.h"

#include <algorithm>

#include "analysis/guesses.h"
#include "base/text.h"
#include "engine/definitions.h"
#include "engine/statements.h"
#include "sql/printer.h"

namespace rubato::analysis {
namespace {

using ast::ObjectKind;

template <typename T, typename... Others>
constexpr bool kIsOneOf = (std::is_same_v<T, Others> || ...);

class WorkBinder {
 public:
  WorkBinder(StatementContext& context, Work& work)
      : context_(context), work_(work), lenient_(context.binding.leniency != nullptr) {}

  template <typename Node>
  void operator()(const Node& node) {
    if constexpr (kIsOneOf<Node, ast::QueryPtr, ast::Insert, ast::Delete, ast::Update, ast::Merge>) {
      bindWork(node, context_, work_);
    } else if constexpr (kIsOneOf<Node, ast::SetSession, ast::ResetSession, ast::SetTimeZone, ast::Deallocate,
                                  ast::DescribePrepared, ast::Show>) {
      // These touch only the session and metadata, so running them is how they are checked.
      if (!lenient_) run(node, context_);
    } else {
      static_assert(
          kIsOneOf<Node, ast::SetPath, ast::SessionAuthorization, ast::Transaction, ast::SetRole,
                   ast::ShowAccess, ast::CallProcedure, ast::Execute, ast::ExecuteImmediate, ast::Explain>,
          "say what the new statement reads and writes");
    }
  }

  // ---- The session and metadata ----

  void operator()(const ast::Prepare& prepare) { run(prepare, context_); }

  void operator()(const ast::Use& use) {
    if (!lenient_) return run(use, context_);
    const SchemaName name = context_.qualifySchema(use.schema);
    context_.session.moveTo(name.catalog, name.schema);
    context_.report.updateType = "USE";
  }

  void operator()(const ast::ShowCreate& show) { find(show.kind, show.name, false); }

  void operator()(const ast::ShowStats& show) {
    const auto* query = std::get_if<ast::QueryPtr>(&show.source);
    bindWork(query ? *query : queryOf({}, relationOf(std::get<ast::QualifiedName>(show.source)), nullptr),
             context_, work_);
    work_.flows.clear();
  }

  // ---- Creating ----

  void operator()(const ast::CreateCatalog& create) {
    output(ObjectKind::kCatalog, {{create.name}}, "create");
  }
  void operator()(const ast::CreateRole& create) { output(ObjectKind::kRole, {{create.name}}, "create"); }
  void operator()(const ast::CreateFunction& create) {
    output(ObjectKind::kFunction, create.routine.name, "create");
  }

  void operator()(const ast::CreateSchema& create) {
    output(ObjectKind::kSchema, create.name, "create");
    if (lenient_) return;
    const SchemaName name = context_.qualifySchema(create.name);
    if (context_.requireCatalog(name.catalog).hasSchema(name.schema) && !create.ifNotExists) {
      context_.refuse(ErrorCode::kSchemaAlreadyExists, "Schema '{}.{}' already exists", name.catalog,
                      name.schema);
    }
  }

  void operator()(const ast::CreateTable& create) {
    work_.query = create.query;
    beginCreating(ObjectKind::kTable, create.name, create.orReplace || create.ifNotExists);
    noteProperties(create.properties);
    work_.clauses += fmt::format(" {} {}", create.ifNotExists, create.withData);
    if (create.query) return fillFrom(create.query, create.columnAliases);
    std::vector<ColumnSchema> columns;
    for (const ast::ColumnDefinition& column : create.columns) {
      if (column.like) {
        const TablePtr model = context_.requireTable(*column.like);
        std::ranges::copy(model->visibleColumns(), std::back_inserter(columns));
      } else {
        columns.push_back({column.name.name, typeOf(column.type)});
      }
    }
    define(columns);
  }

  void operator()(const ast::CreateView& create) {
    work_.query = create.query;
    beginCreating(ObjectKind::kView, create.name, create.orReplace);
    work_.clauses += create.security;
    if (create.orReplace) context_.replacedView = qualifyTableName(create.name, context_.binding);
    fillFrom(create.query, {});
  }

  void operator()(const ast::CreateMaterializedView& create) {
    work_.query = create.query;
    beginCreating(ObjectKind::kMaterializedView, create.name, create.orReplace || create.ifNotExists);
    noteProperties(create.properties);
    if (create.gracePeriod) work_.clauses += printSql(*create.gracePeriod);
    fillFrom(create.query, {});
  }

  // ---- Changing and dropping ----

  void operator()(const ast::DropSchema& drop) {
    change({ObjectKind::kSchema, drop.ifExists, drop.name}, "drop");
  }
  void operator()(const ast::DropTable& drop) {
    change({ObjectKind::kTable, drop.ifExists, drop.name}, "drop");
  }
  void operator()(const ast::DropView& drop) {
    change({ObjectKind::kView, drop.ifExists, drop.name}, "drop");
  }
  void operator()(const ast::DropObject& drop) { change({drop.kind, drop.ifExists, drop.name}, "drop"); }
  void operator()(const ast::SetProperties& set) { change(set.target, "alter"); }
  void operator()(const ast::SetOwner& set) { change(set.target, "alter"); }
  void operator()(const ast::Truncate& truncate) { change({.name = truncate.table}, "truncate"); }

  void operator()(const ast::Analyze& analyze) {
    change({.name = analyze.table}, "analyze");
    noteProperties(analyze.properties);
    readRows(analyze.table, nullptr);
  }

  void operator()(const ast::TableExecute& execute) {
    change(execute.target, "execute");
    work_.clauses += execute.procedure.name;
    for (const auto& [name, value] : execute.arguments) {
      work_.clauses += fmt::format(" {} {}", name ? name->name : "", printSql(*value));
    }
    if (execute.target.kind == ObjectKind::kTable) readRows(execute.target.name, execute.where);
  }

  void operator()(const ast::RefreshView& refresh) {
    change({refresh.materialized ? ObjectKind::kMaterializedView : ObjectKind::kView, false, refresh.name},
           "refresh");
  }

  void operator()(const ast::Rename& rename) {
    // A name with fewer parts is relative to the old name.
    ast::QualifiedName renamed = rename.newName;
    const std::vector<ast::Identifier>& old = rename.target.name.parts;
    if (old.size() > renamed.parts.size()) {
      renamed.parts.insert(renamed.parts.begin(), old.begin(), old.end() - std::ssize(renamed.parts));
    }
    output(rename.target.kind, rename.target.name, "rename");
    output(rename.target.kind, renamed, "create");
    if (find(rename.target.kind, rename.target.name, rename.target.ifExists)) requireVacant(renamed, false);
  }

  void operator()(const ast::AddColumn& add) {
    if (!add.parents.empty()) return changeColumn(add.target, add.parents.front(), false);
    const TablePtr table = change(add.target, "alter", {add.column.name.name});
    typeOf(add.column.type);
    if (table && hasColumn(*table, add.column.name) && !add.ifNotExists) {
      context_.refuse(ErrorCode::kColumnAlreadyExists, "Column '{}' already exists", add.column.name.name);
    }
  }
  void operator()(const ast::DropColumn& drop) {
    changeColumn(drop.target, drop.column.parts.front(), drop.ifExists);
  }
  void operator()(const ast::AlterColumn& alter) {
    changeColumn(alter.target, alter.column.parts.front(), false);
  }
  void operator()(const ast::RenameColumn& rename) {
    changeColumn(rename.target, rename.column.parts.front(), rename.ifExists);
    if (rename.column.parts.size() == 1) work_.outputs.back().columns.push_back(rename.newName.name);
  }

  void operator()(const ast::Comment& comment) {
    if (comment.kind != ObjectKind::kColumn) {
      change({comment.kind, false, comment.name}, "alter");
      return;
    }
    ast::QualifiedName table = comment.name;
    table.parts.pop_back();
    if (table.parts.empty()) context_.refuse(ErrorCode::kMissingTable, "Table must be specified");
    changeColumn({kindOfRelation(table), false, table}, comment.name.parts.back(), false);
  }

  void operator()(const ast::PrivilegeGrant& grant) {
    change({grant.onSchema ? ObjectKind::kSchema : kindOfRelation(grant.object), false, grant.object},
           grant.action);
  }

  void operator()(const ast::RoleGrant& grant) {
    for (const ast::Identifier& role : grant.roles)
      output(ObjectKind::kRole, {{role}}, grant.revoke ? "revoke" : "grant");
  }

 private:
  static bool hasColumn(const Table& table, const ast::Identifier& name) {
    return std::ranges::any_of(
        table.columns(), [&](const ColumnSchema& column) { return asciiLower(column.name) == name.name; });
  }

  std::string fullName(ObjectKind kind, const ast::QualifiedName& name) const {
    if (kind == ObjectKind::kCatalog || kind == ObjectKind::kRole || kind == ObjectKind::kFunction)
      return name.toString();
    if (kind != ObjectKind::kSchema) return displayName(qualifyTableName(name, context_.binding));
    const bool complete = name.parts.size() > 1 || context_.session.catalog == kUnnamed;
    return complete ? name.toString() : context_.qualifySchema(name).catalog + "." + name.toString();
  }

  ObjectKind kindOfRelation(const ast::QualifiedName& name) const {
    const TablePtr table = context_.findTable(qualifyTableName(name, context_.binding));
    return table && table->view() ? ObjectKind::kView : ObjectKind::kTable;
  }

  // Unknown for a type that only the cluster has.
  static Type typeOf(const ast::TypeName& name) {
    try {
      return bindType(name);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNotSupported) return Type::unknown();
      throw Error(ErrorCode::kTypeNotFound, error.message(), name.position);
    }
  }

  void output(ObjectKind kind, const ast::QualifiedName& name, std::string operation,
              std::vector<std::string> columns = {}) {
    work_.outputs.push_back(
        {asciiLower(keywordsOf(kind)), fullName(kind, name), std::move(operation), std::move(columns)});
  }

  // Checks that a schema, table or view is there. Null unless it is a known table or view.
  TablePtr find(ObjectKind kind, const ast::QualifiedName& name, bool ifExists) {
    if (kind == ObjectKind::kSchema && !ifExists && !lenient_)
      context_.requireSchema(context_.qualifySchema(name));
    if (kind != ObjectKind::kTable && kind != ObjectKind::kView) return nullptr;
    TablePtr table = context_.findRelation(kind, name, {.ifExists = ifExists || lenient_});
    if (!table && lenient_) context_.binding.leniency->standIn(qualifyTableName(name, context_.binding));
    return table;
  }

  TablePtr change(const ast::AlterTarget& target, std::string operation,
                  std::vector<std::string> columns = {}) {
    output(target.kind, target.name, std::move(operation), std::move(columns));
    return find(target.kind, target.name, target.ifExists);
  }

  void changeColumn(const ast::AlterTarget& target, const ast::Identifier& column, bool ifExists) {
    const TablePtr table = change(target, "alter", {column.name});
    if (table && !ifExists && !hasColumn(*table, column)) {
      context_.refuse(ErrorCode::kColumnNotFound, "Column '{}' does not exist", column.name);
    }
  }

  void requireVacant(const ast::QualifiedName& name, bool mayExist) {
    const TableName full = qualifyTableName(name, context_.binding);
    if (!lenient_) context_.requireSchema({full.catalog, full.schema});
    if (!mayExist && context_.findTable(full)) {
      context_.refuse(ErrorCode::kTableAlreadyExists, "Table '{}' already exists", full.toString());
    }
  }

  void beginCreating(ObjectKind kind, const ast::QualifiedName& name, bool mayExist) {
    output(kind, name, "create");
    requireVacant(name, mayExist);
  }

  void noteProperties(std::span<const ast::Property> properties) {
    for (const auto& [name, value] : properties) {
      work_.clauses += fmt::format(" {} = {} ", name.name, value ? printSql(*value) : "DEFAULT");
    }
  }

  void readRows(const ast::QualifiedName& table, const ast::ExpressionPtr& where) {
    ast::Select select{.items = {{.star = true}}, .from = relationOf(table), .where = where};
    bindWork(std::make_shared<const ast::Query>(ast::Query{.body = std::move(select)}), context_, work_);
    work_.flows.clear();
  }

  void fillFrom(const ast::QueryPtr& query, std::span<const ast::Identifier> aliases) {
    const BoundQuery bound = bindQuery(*query, context_.binding);
    const std::vector<ColumnSchema> columns = queryColumns(bound, aliases);
    if (!lenient_) checkColumns(columns, context_);
    define(columns);
    for (size_t i = 0; i < columns.size(); ++i) {
      work_.flows.push_back({columns[i].name, columns[i].type, {bound.plan->outputs()[i]}});
    }
    work_.plan = bound.plan;
  }

  void define(std::span<const ColumnSchema> columns) {
    std::set<std::string_view> seen;
    for (const ColumnSchema& column : columns) {
      if (!seen.insert(column.name).second) {
        context_.refuse(ErrorCode::kDuplicateColumnName, "Column name '{}' specified more than once",
                        column.name);
      }
      work_.outputs.back().columns.push_back(displayColumn(column.name));
    }
  }

  StatementContext& context_;
  Work& work_;
  bool lenient_;
};

}  // namespace

void bindWork(const ast::Statement& statement, StatementContext& context, Work& work) {
  std::visit(WorkBinder(context, work), statement.node);
}

}  // namespace rubato::analysis
