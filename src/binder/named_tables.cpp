#include "binder/named_tables.h"

#include <algorithm>

#include "binder/table_rules.h"
#include "binder/with_clause.h"
#include "catalog/access/access_rules.h"

namespace rubato::binder {
namespace {

constexpr std::string_view kPartitionsSuffix = "$partitions";

// Paths are judged when they are opened.
bool isPath(const Table& table) { return table.name().catalog.empty(); }

std::string cannotSelect(const TableName& name) { return "Cannot select from table " + name.toString(); }

// "t$partitions" tells of all rows of t.
bool revealsHiddenKeys(const ReferencedTable& reference, const AccessRules& rules) {
  TableName name = reference.table->name();
  if (!name.table.ends_with(kPartitionsSuffix)) return false;
  name.table.resize(name.table.size() - kPartitionsSuffix.size());
  const TableRule& rule = rules.ruleFor(reference.user, name);
  return !rule.allowsReading() || rule.filter.syntax ||
         std::ranges::any_of(reference.table->columns(),
                             [&](const ColumnSchema& key) { return rule.column(key.name); });
}

// A file's path, size and bucket tell of rows and values that a rule may hide.
bool namesDeniedColumn(const ReferencedTable& reference, const TableRule& rule) {
  for (size_t i = 0; i < reference.named.size(); ++i) {
    const ColumnSchema& column = reference.table->columns()[i];
    if (reference.names(i) && rule.denies(column.name)) return true;
    if (reference.named[i] && column.hidden && !rule.showsEverything()) return true;
  }
  return false;
}

// Empty if the columns named so far may be read.
std::string objectionTo(const ReferencedTable& reference, const TableRule& rule, const AccessRules& rules) {
  const TableName& name = reference.table->name();
  const CatalogAccess access = rules.accessTo(reference.user, name.catalog);
  if (access == CatalogAccess::kNone) return "Cannot access catalog " + name.catalog;
  if (!rule.allowsReading() || (reference.throughDefiner && access == CatalogAccess::kReadOnly) ||
      namesDeniedColumn(reference, rule) || revealsHiddenKeys(reference, rules)) {
    return cannotSelect(name);
  }
  if (reference.throughDefiner && (rule.privileges & kGrantSelectPrivilege) == 0) {
    return fmt::format("View owner '{}' cannot create view that selects from {}", reference.user,
                       name.toString());
  }
  return {};
}

const TableRule& check(const ReferencedTable& reference, const BindContext& context) {
  const TableRule& rule = context.rules->ruleFor(reference.user, reference.table->name());
  if (const std::string objection = objectionTo(reference, rule, *context.rules); !objection.empty()) {
    context.references->deny(accessDenied(reference.throughDefiner
                                              ? "View owner does not have sufficient privileges: " + objection
                                              : objection));
  }
  return rule;
}

// Where denials are collected, it stands for a denied view, whose query must stay unknown.
Relation noRowsOf(const Table& view, Binding& binding) {
  Relation relation;
  for (const ColumnSchema& column : view.columns()) {
    relation.fields.push_back({column.name, column.name, binding.newColumn(column.name, column.type)});
  }
  relation.plan = binding.plan(Values{relation.columns()});
  return relation;
}

}  // namespace

Relation planNamedTable(const TablePtr& table, Binding& binding) {
  const BindContext& context = binding.context();
  if (!context.references) return scanOf(table, binding);
  const Binding::Author& author = binding.author();
  ReferencedTable& reference = context.references->note(table, author.user, author.isDefiner);
  reference.direct |= !author.table;
  // Before any message can tell of its columns.
  const TableRule* rule = context.rules && !isPath(*table) ? &check(reference, context) : nullptr;
  const bool denied = rule && !rule->allowsReading();
  Relation relation = denied && table->view() ? noRowsOf(*table, binding) : scanOf(table, binding);
  if (rule && !denied && !rule->showsEverything()) {
    relation = underRule(std::move(relation), *rule, reference, binding);
  }
  for (size_t i = 0; i < relation.fields.size(); ++i) {
    relation.fields[i].named = &reference.named[i];
    relation.fields[i].secret |= denied;
  }
  return relation;
}

void denyIfUnreadable(const ast::QualifiedName& name, const Binding& binding) {
  const BindContext& context = binding.context();
  if (!context.rules) return;
  const Binding::Author& author = binding.author();
  const TableName full = qualifyTableName(name, {context.tables, context.ids, author.catalog, author.schema});
  if (!context.rules->ruleFor(author.user, full).allowsReading()) throw accessDenied(cannotSelect(full));
}

PlanPtr withColumnsChecked(PlanPtr plan, const BindContext& context) {
  if (!context.rules) return plan;
  for (const ReferencedTable& reference : context.references->tables) {
    if (!isPath(*reference.table) && !reference.namedColumns().empty()) check(reference, context);
  }
  return withoutIdleBarriers(plan, *context.references);
}

}  // namespace rubato::binder
