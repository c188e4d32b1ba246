#include "binder/grouping_sets.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <unordered_map>

#include "binder/typing.h"

namespace rubato::binder {
namespace {

using Sets = std::vector<KeySubset>;
using ElementKind = ast::GroupingElement::Kind;

void checkSetCount(size_t count) {
  if (count > kMaxGroupingSets) {
    fail(ErrorCode::kTooManyGroupingSets, "GROUP BY has more than {} grouping sets", kMaxGroupingSets);
  }
}

// Every union of a set of `left` with one of `right`, keys perhaps repeated.
void multiply(Sets& left, const Sets& right, Binding& binding) {
  checkSetCount(left.size() * right.size());
  const size_t count = left.size();
  left.resize(count * right.size());
  // The first run is the source of the others, so it grows last.
  for (size_t i = left.size(); i-- > 0;) {
    if (i >= count) left[i] = left[i % count];
    const KeySubset& more = right[i / count];
    left[i].insert(left[i].end(), more.begin(), more.end());
    binding.grow(std::ssize(i >= count ? left[i] : more));
  }
}

Sets setsOf(ElementKind kind, Sets parts, Binding& binding) {
  if (kind == ElementKind::kSimple || kind == ElementKind::kSets) return parts;
  Sets sets{{}};
  for (KeySubset& part : parts) {
    if (kind == ElementKind::kCube) {
      multiply(sets, {std::move(part), {}}, binding);
    } else {
      checkSetCount(sets.size() + 1);
      part.insert(part.end(), sets.back().begin(), sets.back().end());
      binding.grow(std::ssize(part));
      sets.push_back(std::move(part));
    }
  }
  return sets;
}

template <typename T>
void sortAndDeduplicate(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

ExprPtr labelValue(const MultipleGrouping::Label& label, size_t set) {
  return makeLiteral(Value::ofInteger(label.output.type, label.valueBySet[set]));
}

// Makes the calls use copies of the input's columns, which the Expand gives out beside the keys.
std::vector<ExprPtr> carryArguments(std::vector<AggregateCall>& calls, const Plan& input, Expand& expand,
                                    Binding& binding) {
  std::unordered_map<ColumnId, Column> inputs;
  for (const Column& column : input.outputs()) inputs.emplace(column.id, column);
  std::unordered_map<ColumnId, ExprPtr> copies;
  std::vector<ExprPtr> carried;
  const auto copyOf = [&](ColumnId id) -> ExprPtr {
    const auto source = inputs.find(id);
    if (source == inputs.end()) return nullptr;
    ExprPtr& copy = copies[id];
    if (!copy) {
      carried.push_back(makeColumn(source->second));
      expand.columns.push_back(binding.newColumn(binding.nameOf(source->second), source->second.type));
      copy = makeColumn(expand.columns.back());
    }
    return copy;
  };
  for (AggregateCall& call : calls) {
    for (ExprPtr& argument : call.arguments) argument = replaceColumns(argument, copyOf);
    if (call.filter) call.filter = replaceColumns(call.filter, copyOf);
  }
  return carried;
}

// Output: the labels, the keys, then the calls.
PlanPtr expandAndAggregate(MultipleGrouping grouping, PlanPtr input, Binding& binding) {
  Aggregate aggregate{.calls = std::move(grouping.calls)};
  for (const auto& label : grouping.labels) aggregate.keys.push_back(label.output);
  for (const auto& key : grouping.keys) aggregate.keys.push_back(key.output);
  Expand expand{.columns = aggregate.keys};
  const std::vector<ExprPtr> carried = carryArguments(aggregate.calls, *input, expand, binding);
  binding.grow(std::ssize(grouping.sets) * std::ssize(expand.columns));
  for (size_t set = 0; set < grouping.sets.size(); ++set) {
    std::vector<ExprPtr>& row = expand.projections.emplace_back();
    for (const auto& label : grouping.labels) row.push_back(labelValue(label, set));
    for (size_t i = 0; i < grouping.keys.size(); ++i) {
      const ExprPtr& value = grouping.keys[i].value;
      row.push_back(std::ranges::binary_search(grouping.sets[set], i) ? value : nullOf(value->type));
    }
    row.insert(row.end(), carried.begin(), carried.end());
  }
  return binding.plan(std::move(aggregate), {binding.plan(std::move(expand), {std::move(input)})});
}

// A set without keys has a group even if there is no input. A full join with the labels of such sets
// supplies the missing ones; the outputs that must not be NULL there are filled in after it.
PlanPtr withGrandTotals(MultipleGrouping grouping, PlanPtr input, Binding& binding) {
  Values totals;
  Project filled;
  // Takes over an output, and gives the aggregation a new column in its place.
  const auto fill = [&](Column& output, ExprPtr otherwise) {
    filled.columns.push_back(output);
    output = binding.newColumn(binding.nameOf(output), output.type);
    filled.expressions.push_back(makeCoalesce({makeColumn(output), std::move(otherwise)}));
  };
  const auto keep = [&](const Column& output) {
    filled.columns.push_back(output);
    filled.expressions.push_back(makeColumn(output));
  };
  for (auto& label : grouping.labels) {
    totals.columns.push_back(binding.newColumn(binding.nameOf(label.output), label.output.type));
    fill(label.output, makeColumn(totals.columns.back()));
  }
  for (const auto& key : grouping.keys) keep(key.output);
  for (AggregateCall& call : grouping.calls) {
    if (call.function->zeroWhenEmpty) {
      fill(call.output, makeLiteral(Value::ofInteger(call.output.type, 0)));
    } else {
      keep(call.output);
    }
  }
  for (size_t set = 0; set < grouping.sets.size(); ++set) {
    if (!grouping.sets[set].empty()) continue;
    std::vector<ExprPtr>& row = totals.rows.emplace_back();
    for (const auto& label : grouping.labels) row.push_back(labelValue(label, set));
  }
  const Join join{.kind = JoinKind::kFull,
                  .condition = makeCompare(Comparison::kEqual, makeColumn(grouping.labels.back().output),
                                           makeColumn(totals.columns.back()))};
  PlanPtr groups = expandAndAggregate(std::move(grouping), std::move(input), binding);
  return binding.plan(std::move(filled),
                      {binding.plan(join, {std::move(groups), binding.plan(std::move(totals))})});
}

}  // namespace

Sets enumerateGroupingSets(const ast::GroupBy& groupBy, Binding& binding,
                           FunctionRef<size_t(const ast::Expression&, bool inSets)> keyOf) {
  Sets sets{{}};
  for (const ast::GroupingElement& element : groupBy.elements) {
    Sets parts;
    for (const ast::Expressions& expressions : element.sets) {
      KeySubset& part = parts.emplace_back();
      for (const auto& key : expressions) part.push_back(keyOf(*key, element.kind != ElementKind::kSimple));
    }
    multiply(sets, setsOf(element.kind, std::move(parts), binding), binding);
  }
  for (KeySubset& set : sets) sortAndDeduplicate(set);
  if (groupBy.distinct) sortAndDeduplicate(sets);
  return sets;
}

PlanPtr planMultipleGrouping(MultipleGrouping grouping, PlanPtr input, Binding& binding) {
  // The last label numbers the sets, which keeps apart groups that look alike.
  std::vector<int64_t> numbers(grouping.sets.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  grouping.labels.push_back({binding.newColumn("grouping_set", Type::bigint()), std::move(numbers)});
  const bool hasTotal = std::ranges::any_of(grouping.sets, [](const KeySubset& set) { return set.empty(); });
  return (hasTotal ? withGrandTotals : expandAndAggregate)(std::move(grouping), std::move(input), binding);
}

}  // namespace rubato::binder
