// Queries, and the statements that change rows. Each is bound as a query that names what it does.
#include <algorithm>

#include "analysis/guesses.h"
#include "analysis/work.h"
#include "base/text.h"
#include "binder/syntax_search.h"
#include "sql/grammar.h"
#include "type/coercion.h"

namespace rubato::analysis {
namespace {

// A value that a statement puts into a column.
struct Assigned {
  ast::Identifier column;
  ast::ExpressionPtr value;
};

void addOutput(const ast::QualifiedName& table, std::string operation, const StatementContext& context,
               Work& work) {
  work.outputs.push_back(
      {"table", displayName(qualifyTableName(table, context.binding)), std::move(operation)});
}

TablePtr changedTable(const ast::QualifiedName& name, const StatementContext& context) {
  TablePtr table = context.requireTable(name);
  if (table->view()) context.refuse(ErrorCode::kNotSupported, "Changing the rows of views is not supported");
  return table;
}

ColumnSchema assignedColumn(const ast::Identifier& name, const Table& table) {
  if (isStandIn(table)) return {name.name};
  std::vector<std::string> names;
  for (const ColumnSchema& column : table.visibleColumns()) {
    if (names.emplace_back(asciiLower(column.name)) == name.name) return column;
  }
  failAt(name.position, ErrorCode::kColumnNotFound, "Column '{}' does not exist in the target table{}",
         name.name, didYouMean(name.name, names));
}

void addAssigned(std::vector<Assigned> more, std::vector<Assigned>& all) {
  std::set<std::string_view> seen;
  for (const auto& [column, value] : more) {
    if (!seen.insert(column.name).second) {
      failAt(column.position, ErrorCode::kDuplicateColumnName, "Column '{}' is assigned more than once",
             column.name);
    }
  }
  std::ranges::move(more, std::back_inserter(all));
}

std::vector<Assigned> assignedBy(std::span<const ast::Assignment> assignments) {
  std::vector<Assigned> assigned;
  for (const auto& [column, value] : assignments) assigned.push_back({column, value});
  return assigned;
}

std::vector<Assigned> insertedBy(const ast::MergeCase& insert, const Table& table) {
  std::vector<ast::Identifier> columns = insert.columns;
  if (insert.columns.empty() && isStandIn(table)) {
    for (size_t i = 0; i < insert.values.size(); ++i) columns.push_back({fmt::format("_col{}", i)});
  } else if (insert.columns.empty()) {
    for (const ColumnSchema& column : table.visibleColumns()) columns.push_back({asciiLower(column.name)});
  }
  if (columns.size() != insert.values.size()) {
    failAt(insert.values.front()->position, ErrorCode::kTypeMismatch,
           "MERGE inserts {} values into {} columns", insert.values.size(), columns.size());
  }
  std::vector<Assigned> assigned;
  assigned.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) assigned.push_back({columns[i], insert.values[i]});
  return assigned;
}

void requireScalar(const ast::Expression& value) {
  const ast::Expression* call = binder::findNode(value, [](const ast::Expression& node) {
    return binder::isAggregateCall(node) || (node.clauses && node.clauses->window);
  });
  if (call) {
    failAt(call->position, ErrorCode::kExpressionNotScalar,
           "A change to rows cannot contain aggregations or window functions");
  }
}

// The query's columns are the assigned values, and then the conditions.
void bindChange(const Table& table, std::span<const Assigned> assigned, const ast::Expressions& conditions,
                ast::RelationPtr from, ast::ExpressionPtr where, StatementContext& context, Work& work) {
  ast::Expressions items;
  for (const auto& [column, value] : assigned) items.push_back(value);
  items.insert(items.end(), conditions.begin(), conditions.end());
  work.query = queryOf(items, std::move(from), std::move(where));
  for (const ast::ExpressionPtr& item : items) requireScalar(*item);
  const PlanPtr plan = bindQuery(*work.query, context.binding).plan;

  for (size_t i = 0; i < items.size(); ++i) {
    const bool isCondition = i >= assigned.size();
    const ColumnSchema target =
        isCondition ? ColumnSchema{"", Type::boolean()} : assignedColumn(assigned[i].column, table);
    const Column& value = plan->outputs()[i];
    if (!commonSupertype(target.type, value.type)) {
      failAt(items[i]->position, ErrorCode::kTypeMismatch, "Expected a value of type {}, but it has type {}",
             target.type, value.type);
    }
    if (isCondition) continue;
    work.clauses += " " + target.name;
    auto flow = std::ranges::find(work.flows, target.name, &Flow::name);
    if (flow == work.flows.end()) {
      flow = work.flows.insert(flow, {target.name, target.type});
      work.outputs.back().columns.push_back(target.name);
    }
    flow->values.push_back(value);
  }
  work.plan = plan;
}

}  // namespace

ast::RelationPtr relationOf(const ast::QualifiedName& table) {
  return grammar::share(ast::Relation{ast::TableReference{table}, table.position()});
}

ast::QueryPtr queryOf(const ast::Expressions& items, ast::RelationPtr from, ast::ExpressionPtr where) {
  const SourcePosition position = from->position;
  ast::Select select{.from = std::move(from), .where = std::move(where)};
  for (const ast::ExpressionPtr& item : items)
    select.items.push_back({.expression = item, .position = item->position});
  if (items.empty()) {
    select.items.push_back({grammar::share(ast::Expression{.kind = ast::ExpressionKind::kNull})});
  }
  return grammar::share(ast::Query{.body = std::move(select), .position = position});
}

void bindWork(const ast::QueryPtr& query, StatementContext& context, Work& work) {
  work.query = query;
  const BoundQuery bound = bindQuery(*query, context.binding);
  for (size_t i = 0; i < bound.names.size(); ++i) {
    const Column& column = bound.plan->outputs()[i];
    work.flows.push_back({bound.names[i], column.type, {column}});
  }
  work.plan = bound.plan;
}

void bindWork(const ast::Insert& insert, StatementContext& context, Work& work) {
  work.query = insert.query;
  addOutput(insert.table, "insert", context, work);
  std::vector<std::string>& written = work.outputs.back().columns;
  for (const ast::Identifier& column : insert.columns) written.push_back(column.name);
  const TablePtr table = context.requireTable(insert.table);
  if (isStandIn(*table)) {
    bindWork(insert.query, context, work);
    if (written.size() != work.flows.size()) return;
    for (size_t i = 0; i < written.size(); ++i) work.flows[i].name = written[i];
    return;
  }
  work.plan = bindInsert(insert, *table, context.binding);
  for (size_t i = 0; i < table->visibleColumns().size(); ++i) {
    const ColumnSchema& column = table->columns()[i];
    if (insert.columns.empty()) {
      written.push_back(column.name);
    } else if (std::ranges::count(written, asciiLower(column.name)) == 0) {
      continue;
    }
    work.flows.push_back({column.name, column.type, {work.plan->outputs()[i]}});
  }
}

void bindWork(const ast::Delete& remove, StatementContext& context, Work& work) {
  addOutput(remove.table, "delete", context, work);
  bindChange(*changedTable(remove.table, context), {}, {}, relationOf(remove.table), remove.where, context,
             work);
}

void bindWork(const ast::Update& update, StatementContext& context, Work& work) {
  addOutput(update.table, "update", context, work);
  std::vector<Assigned> assigned;
  addAssigned(assignedBy(update.assignments), assigned);
  bindChange(*changedTable(update.table, context), assigned, {}, relationOf(update.table), update.where,
             context, work);
}

void bindWork(const ast::Merge& merge, StatementContext& context, Work& work) {
  addOutput(merge.table, "merge", context, work);
  const TablePtr table = changedTable(merge.table, context);
  ast::Join join{ast::JoinType::kInner, relationOf(merge.table), merge.source, false, merge.on};
  if (merge.alias) {
    join.left =
        grammar::share(ast::Relation{ast::AliasedRelation{join.left, *merge.alias}, join.left->position});
  }
  std::vector<Assigned> assigned;
  ast::Expressions conditions;
  for (const ast::MergeCase& when : merge.cases) {
    const bool inserts = when.action == "insert";
    // Then the source's rows without a match count too.
    if (inserts) join.type = ast::JoinType::kRight;
    addAssigned(inserts ? insertedBy(when, *table) : assignedBy(when.assignments), assigned);
    if (when.condition) conditions.push_back(when.condition);
    work.clauses += fmt::format(" {}_{}_{}", when.action, when.condition != nullptr, assigned.size());
  }
  bindChange(*table, assigned, conditions, grammar::share(ast::Relation{std::move(join), context.position}),
             nullptr, context, work);
}

}  // namespace rubato::analysis
