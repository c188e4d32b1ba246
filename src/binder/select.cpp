// One SELECT: FROM, WHERE, grouping, HAVING, the select list, DISTINCT and ORDER BY.
#include <algorithm>

#include "binder/aggregation.h"
#include "binder/expressions.h"
#include "binder/ordering.h"
#include "binder/syntax_search.h"
#include "binder/windowing.h"

namespace rubato::binder {
namespace {

using Kind = ast::ExpressionKind;

// A condition, and what it needs of the rows.
class RowFilter {
 public:
  RowFilter(const ast::ExpressionPtr& condition, Clause clause, const Scope& scope, Aggregation* aggregation,
            const Surroundings& surroundings) {
    if (!condition) return;
    predicate_ = bindCondition(*condition, clause == Clause::kWhere ? "WHERE clause" : "HAVING clause",
                               {surroundings, clause, scope, prerequisites_, aggregation});
  }

  PlanPtr over(PlanPtr input, Binding& binding) const {
    if (!predicate_) return input;
    return binding.plan(Filter{predicate_}, {prerequisites_.attach(binding, std::move(input))});
  }

 private:
  Prerequisites prerequisites_;
  ExprPtr predicate_;
};

bool isGrouped(const ast::Select& select, const ast::Query& query) {
  const auto aggregates = [](const ast::ExpressionPtr& node) {
    return node && findNode(*node, isAggregateCall);
  };
  const auto windowAggregates = [](const ast::NamedWindow& named) {
    return std::ranges::any_of(operandsOf(named.window),
                               [](const ast::Expression* node) { return findNode(*node, isAggregateCall); });
  };
  return select.groupBy || select.having || std::ranges::any_of(select.windows, windowAggregates) ||
         std::ranges::any_of(select.items, aggregates, &ast::SelectItem::expression) ||
         std::ranges::any_of(query.orderBy, aggregates, &ast::SortItem::key);
}

ExprPtr bindItem(const OutputItem& item, const Site& site) {
  if (item.expression) return bindExpression(*item.expression, site);
  const auto holdsField = [&](const Scope& scope) {
    const std::less<const Field*> before;
    return !before(item.field, scope.fields().data()) &&
           before(item.field, scope.fields().data() + scope.fields().size());
  };
  const Scope* scope = &site.scope;
  while (!holdsField(*scope)) scope = scope->outer();
  return makeColumn(scope->columnOf(*item.field, item.position));
}

// Binds an item of the select list before its time, and keeps nothing but its type.
Type typeOfItem(const ast::Expression& item, const ast::Select& select, const PlanPtr& input,
                const Scope& source, const Surroundings& surroundings) {
  Aggregation aggregation({}, {}, input, source, surroundings);
  Prerequisites prerequisites;
  Windowing windows(surroundings.binding, *input);
  const Site site{surroundings, Clause::kSelect, aggregation.scope(), prerequisites, &aggregation, &windows};
  windows.define(select.windows, site);
  return bindExpression(item, site)->type;
}

// After DISTINCT only the outputs are left, so a key must be one, by position, name or text.
size_t distinctOutputOf(const ast::Expression& key, std::span<const OutputItem> items, const Scope& outputs,
                        const Scope& source) {
  if (const std::optional<size_t> ordinal = ordinalOf(key, items.size(), "ORDER BY")) return *ordinal;
  const Field* named = key.is(Kind::kName) ? outputs.find(key.names).field : nullptr;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool same = items[i].expression ? sameSyntax(key, outputs, *items[i].expression, source)
                                          : named == items[i].field;
    if (same || named == &outputs.fields()[i]) return i;
  }
  if (key.is(Kind::kName)) outputs.resolve(key.names);
  failAt(key.position, ErrorCode::kExpressionNotInDistinct,
         "For SELECT DISTINCT, ORDER BY expressions must appear in select list");
}

Ordering bindDistinctOrdering(const ast::Query& query, std::span<const OutputItem> items,
                              std::span<const Field> outputs, const Scope& source) {
  Ordering ordering;
  const Scope scope(outputs, &source);
  for (const ast::SortItem& item : query.orderBy) {
    ordering.keys.push_back(makeColumn(outputs[distinctOutputOf(*item.key, items, scope, source)].column));
  }
  return ordering;
}

// Everything after WHERE. ORDER BY may add aggregate calls, so it is bound before anything is planned.
Relation planOutputs(const ast::Select& select, const ast::Query& query, PlanPtr plan, const Scope& source,
                     const Surroundings& surroundings) {
  Binding& binding = surroundings.binding;
  const auto typeOf = [&](const ast::Expression& item) {
    return typeOfItem(item, select, plan, source, surroundings);
  };
  const std::vector<OutputItem> items = expandSelectList(select, source, typeOf, binding);
  Projection projection(binding, *plan);
  Windowing windows(binding, *plan);
  Windowing orderingWindows(binding, *plan, &windows);
  const std::unique_ptr<Aggregation> aggregation =
      isGrouped(select, query) ? std::make_unique<Aggregation>(select, items, plan, source, surroundings)
                               : nullptr;
  const Scope& scope = aggregation ? aggregation->scope() : source;

  Prerequisites prerequisites;
  const Site site{surroundings, Clause::kSelect, scope, prerequisites, aggregation.get(), &windows};
  windows.define(select.windows, site);
  std::vector<Field> outputs;
  for (const OutputItem& item : items) {
    outputs.push_back(item.output);
    outputs.back().column = projection.add(bindItem(item, site), item.output.name);
  }
  const RowFilter having(select.having, Clause::kHaving, scope, aggregation.get(), surroundings);
  const Ordering ordering = select.distinct ? bindDistinctOrdering(query, items, outputs, scope)
                                            : bindOrdering(query, outputs, &scope, aggregation.get(),
                                                           surroundings, &orderingWindows);

  if (aggregation) plan = having.over(aggregation->plan(), binding);
  plan = prerequisites.attach(binding, windows.over(std::move(plan)));
  if (!select.distinct && !query.orderBy.empty()) projection.includeAll(plan->outputs());
  plan = orderingWindows.over(projection.over(std::move(plan)));
  if (select.distinct) plan = distinctRows(binding, std::move(plan));
  return orderAndLimit({std::move(plan), std::move(outputs)}, ordering, query, binding);
}

}  // namespace

Relation planSelect(const ast::Select& select, const ast::Query& query, const Surroundings& surroundings) {
  const Relation from = select.from ? planRelation(*select.from, surroundings.outer, surroundings)
                                    : Relation{oneEmptyRow(surroundings.binding)};
  const Scope source(from.fields, surroundings.outer);
  const RowFilter where(select.where, Clause::kWhere, source, nullptr, surroundings);
  return planOutputs(select, query, where.over(from.plan, surroundings.binding), source, surroundings);
}

}  // namespace rubato::binder
