#include "binder/aggregation.h"

#include <algorithm>

#include "binder/aggregate_arguments.h"
#include "binder/syntax_search.h"
#include "binder/typing.h"
#include "function/aggregate/ordered_input.h"
#include "type/type_family.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

// One bit for each, in an integer or else a bigint.
constexpr size_t kMaxIntegerGroupingArguments = 31;
constexpr size_t kMaxGroupingArguments = 63;

bool sameCall(const AggregateCall& a, const AggregateCall& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return x && y ? sameExpr(*x, *y) : x == y; };
  return a.function->name == b.function->name && a.distinct == b.distinct && same(a.filter, b.filter) &&
         std::ranges::equal(a.arguments, b.arguments, same);
}

size_t hashOf(const AggregateCall& call) {
  size_t hash = call.filter ? call.filter->hash : 0;
  for (const ExprPtr& argument : call.arguments) hash = hash * 31 + argument->hash;
  return hash;
}

bool ignoresOrder(const AggregateFunction& function) {
  return function.kind != AggregateKind::kOther && function.kind != AggregateKind::kAnyValue;
}

// Applies the ORDER BY inside a call. `written` are its arguments before they were coerced.
void orderInput(AggregateCall& call, std::span<const ExprPtr> written, std::span<const ast::SortItem> items,
                const Site& site) {
  std::vector<ExprPtr> moreKeys;
  std::vector<ArgumentOrder> order;
  for (const ast::SortItem& item : items) {
    const ExprPtr key = bindExpression(*item.key, site);
    if (!isOrderable(key->type)) {
      fail(ErrorCode::kTypeMismatch, "ORDER BY can only be applied to orderable types (actual: {})",
           key->type);
    }
    size_t argument = 0;
    while (argument < written.size() && !sameExpr(*written[argument], *key)) ++argument;
    if (argument == written.size()) {
      if (call.distinct) {
        failAt(item.key->position, ErrorCode::kExpressionNotInDistinct,
               "For aggregate function with DISTINCT, ORDER BY expressions must appear in arguments");
      }
      argument += moreKeys.size();
      moreKeys.push_back(key);
    }
    order.push_back({argument, {item.descending, item.nullsFirst.value_or(false)}});
  }
  if (order.empty() || ignoresOrder(*call.function)) return;
  call.function = withOrderedInput(call.function, typesOf(moreKeys), order);
  call.arguments.insert(call.arguments.end(), moreKeys.begin(), moreKeys.end());
}

// In ORDER BY, an output's name hides a source column, even inside a call that cannot use outputs.
void refuseOutputs(const Expression& call, const Scope& outputs) {
  const auto isParameter = [&](const ast::Identifier& name) {
    return findNode(call, [&](const Expression& node) {
      return node.is(Kind::kLambda) && std::ranges::count(node.names, name.name, &ast::Identifier::name) > 0;
    });
  };
  const Expression* name = findNode(call, [&](const Expression& node) {
    return node.is(Kind::kName) && outputs.findHere(node.names) && !isParameter(node.names.front());
  });
  if (name) {
    failAt(name->position, ErrorCode::kColumnNotFound,
           "Invalid reference to output projection attribute from ORDER BY aggregation");
  }
}

}  // namespace

Aggregation::Aggregation(const ast::Select& select, std::span<const OutputItem> items, PlanPtr input,
                         const Scope& source, const Surroundings& surroundings)
    : surroundings_(surroundings),
      input_(std::move(input)),
      source_(source),
      hasGroupBy_(select.groupBy.has_value()),
      keyValues_(surroundings.binding, *input_),
      groupedScope_(source.fields(), source.outer(), &groupedColumns_) {
  Binding& binding = surroundings.binding;
  grouping_.sets = enumerateGroupingSets(
      select.groupBy.value_or(ast::GroupBy()), binding, [&](const Expression& node, bool inSets) {
        return withPosition(node.position, [&] { return keyOf(node, inSets, items); });
      });
  if (hasManySets()) {
    for (auto& key : grouping_.keys)
      key.output = binding.newColumn(binding.nameOf(key.output), key.output.type);
  }
  for (const auto& [id, index] : columnKeys_) groupedColumns_.keys.emplace(id, grouping_.keys[index].output);
}

size_t Aggregation::keyOf(const Expression& node, bool inSets, std::span<const OutputItem> items) {
  if (inSets && !node.is(Kind::kName)) {
    fail(ErrorCode::kInvalidColumnReference,
         "GROUP BY expression must be a column reference in ROLLUP, CUBE and GROUPING SETS");
  }
  const std::optional<size_t> ordinal = ordinalOf(node, items.size(), "GROUP BY");
  if (ordinal && items[*ordinal].field) return columnKey(items[*ordinal].field->column);
  const Expression& key = ordinal ? *items[*ordinal].expression : node;
  if (const Field* field = key.is(Kind::kName) ? source_.findHere(key.names) : nullptr) {
    field->noteNamed();
    return columnKey(field->column);
  }
  return computedKey(key, ordinal ? items[*ordinal].output.name : "");
}

size_t Aggregation::columnKey(const Column& column) {
  const auto [entry, isNew] = columnKeys_.try_emplace(column.id);
  if (isNew) entry->second = addKey(makeColumn(column), "");
  return entry->second;
}

size_t Aggregation::computedKey(const Expression& node, const std::string& name) {
  if (const std::optional<size_t> known = findComputedKey(node, source_)) return *known;
  const ExprPtr value = bindExpression(node, {surroundings_, Clause::kGroupBy, source_, prerequisites_});
  const size_t index = addKey(value, name);
  computedKeys_.emplace(node.hash, ComputedKey{&node, index});
  return index;
}

size_t Aggregation::addKey(const ExprPtr& value, const std::string& name) {
  const Column column = keyValues_.add(value, name);
  grouping_.keys.push_back({makeColumn(column), column});
  return grouping_.keys.size() - 1;
}

std::optional<size_t> Aggregation::findComputedKey(const Expression& node, const Scope& scope) const {
  for (auto [entry, end] = computedKeys_.equal_range(node.hash); entry != end; ++entry) {
    if (sameSyntax(node, scope, *entry->second.syntax, source_)) return entry->second.index;
  }
  return std::nullopt;
}

std::optional<Column> Aggregation::findKey(const Expression& node, const Scope& scope) const {
  // A literal stays one, so that it can be folded.
  const std::optional<size_t> index = node.isLiteral() ? std::nullopt : findComputedKey(node, scope);
  if (!index) return std::nullopt;
  return grouping_.keys[*index].output;
}

AggregateCall Aggregation::bindCall(const Expression& call) {
  const Site site{surroundings_, Clause::kAggregate, source_, prerequisites_};
  const ast::CallClauses& clauses = *call.clauses;
  const auto [function, written] = bindAggregateArguments(call, site);
  AggregateCall bound{.function = function, .distinct = clauses.distinct};
  for (size_t i = 0; i < written.size(); ++i) {
    bound.arguments.push_back(coerce(written[i], bound.function->parameterTypes[i]));
  }
  if (clauses.filter) bound.filter = bindCondition(*clauses.filter, "Filter expression", site);
  orderInput(bound, written, clauses.orderBy, site);
  return bound;
}

Column Aggregation::addCall(const Expression& call, const Scope& scope) {
  if (&scope != &groupedScope_) refuseOutputs(call, scope);
  AggregateCall bound = bindCall(call);
  const size_t hash = hashOf(bound);
  for (auto [entry, end] = callsByHash_.equal_range(hash); entry != end; ++entry) {
    if (sameCall(grouping_.calls[entry->second], bound)) return grouping_.calls[entry->second].output;
  }
  bound.output = surroundings_.binding.newColumn(bound.function->name, bound.function->resultType);
  callsByHash_.emplace(hash, grouping_.calls.size());
  return grouping_.calls.emplace_back(std::move(bound)).output;
}

std::optional<size_t> Aggregation::findNamedKey(const Expression& name, const Scope& scope) const {
  // A guessed column is a computed key.
  if (!scope.find(name.names).field) {
    if (const std::optional<size_t> guessed = findComputedKey(name, scope)) return guessed;
  }
  const Scope::Match match = scope.resolve(name.names);
  const auto key = columnKeys_.find(match.field->column.id);
  if (match.scope != &groupedScope_ || key == columnKeys_.end()) return std::nullopt;
  return key->second;
}

ExprPtr Aggregation::grouping(const Expression& node, const Scope& scope) {
  if (!hasGroupBy_) refuseGroupingWithoutGroupBy();
  if (node.arguments.size() > kMaxGroupingArguments) {
    fail(ErrorCode::kTooManyArguments, "GROUPING supports up to {} column arguments", kMaxGroupingArguments);
  }
  surroundings_.binding.grow(std::ssize(grouping_.sets));
  std::vector<int64_t> masks(grouping_.sets.size());
  for (const auto& argument : node.arguments) {
    const std::optional<size_t> key = findNamedKey(*argument, scope);
    if (!key) {
      fail(ErrorCode::kInvalidArguments,
           "The arguments to GROUPING() must be expressions referenced by the GROUP BY at the associated "
           "query level. Mismatch due to {}.",
           dottedName(argument->names));
    }
    for (size_t set = 0; set < masks.size(); ++set) {
      masks[set] = masks[set] * 2 + !std::ranges::binary_search(grouping_.sets[set], *key);
    }
  }
  const Type type = node.arguments.size() <= kMaxIntegerGroupingArguments ? Type::integer() : Type::bigint();
  if (!hasManySets()) return makeLiteral(Value::ofInteger(type, masks.front()));
  grouping_.labels.push_back({surroundings_.binding.newColumn("grouping", type), std::move(masks)});
  return makeColumn(grouping_.labels.back().output);
}

PlanPtr Aggregation::plan() {
  if (groupedColumns_.misuse) throw Error(*groupedColumns_.misuse);
  Binding& binding = surroundings_.binding;
  PlanPtr rows = prerequisites_.attach(binding, input_);
  const bool computesKeys = std::ranges::any_of(
      grouping_.keys, [&](const auto& key) { return !columnKeys_.contains(key.value->column); });
  if (computesKeys) {
    keyValues_.includeAll(rows->outputs());
    rows = keyValues_.over(std::move(rows));
  }
  if (hasManySets()) return planMultipleGrouping(std::move(grouping_), std::move(rows), binding);
  Aggregate aggregate{.calls = std::move(grouping_.calls)};
  for (const auto& key : grouping_.keys) aggregate.keys.push_back(key.output);
  return binding.plan(std::move(aggregate), {std::move(rows)});
}

void refuseGroupingWithoutGroupBy() {
  fail(ErrorCode::kMissingGroupBy,
       "A GROUPING() operation can only be used with a corresponding GROUPING SET/CUBE/ROLLUP/GROUP BY "
       "clause");
}

}  // namespace rubato::binder
