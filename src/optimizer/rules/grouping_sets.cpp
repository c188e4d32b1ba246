// The binder copies each input row once for each grouping set. If one set has all the keys, as in ROLLUP and
// CUBE, the rows are grouped by it alone, and the other sets are computed from groups.
#include <numeric>

#include "optimizer/aggregate_tools.h"
#include "optimizer/averages.h"
#include "optimizer/properties.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

// Each link of a chain is a stage of its own.
constexpr size_t kMaxChainedSets = 32;

// An Aggregate over an Expand, taken apart.
class GroupingSets {
 public:
  // Nothing unless the sets are labelled, one of them is the finest, and the calls see the same in all.
  static std::optional<GroupingSets> of(const Aggregate& aggregate, const Expand& expand) {
    GroupingSets sets(aggregate, expand);
    return sets.findKeys() && sets.findArguments() ? std::optional(std::move(sets)) : std::nullopt;
  }

  size_t count() const { return expand_.projections.size(); }
  size_t keyCount() const { return values_.size(); }
  // A key's value in terms of the Expand's input. Null for a label.
  const ExprPtr& valueOf(size_t key) const { return values_[key]; }
  // What the set has for the key: its value, or else a literal.
  const ExprPtr& entry(size_t set, size_t key) const { return expand_.projections[set][positions_[key]]; }
  bool has(size_t set, size_t key) const { return !entry(set, key)->is(ExprKind::kLiteral); }
  const Substitution& arguments() const { return arguments_; }

  std::vector<size_t> keysOf(size_t set) const {
    std::vector<size_t> keys;
    for (size_t key = 0; key < keyCount(); ++key) {
      if (has(set, key)) keys.push_back(key);
    }
    return keys;
  }

  bool shareAKey() const {
    for (size_t key = 0; key < keyCount(); ++key) {
      if (values_[key] && sameInAll(positions_[key])) return true;
    }
    return false;
  }

 private:
  GroupingSets(const Aggregate& aggregate, const Expand& expand) : aggregate_(aggregate), expand_(expand) {}

  bool sameInAll(size_t position) const {
    return std::ranges::all_of(expand_.projections, [&](const Exprs& projection) {
      return sameExpr(*projection[position], *expand_.projections[0][position]);
    });
  }

  bool findKeys() {
    bool labelled = false;
    size_t valueCount = 0;
    for (const Column& column : aggregate_.keys) {
      const size_t position = positions_.emplace_back(positionOf(column.id, expand_.columns));
      ExprPtr& value = values_.emplace_back();
      ExprSet labels;
      for (const Exprs& projection : expand_.projections) {
        const ExprPtr& expr = projection[position];
        if (expr->is(ExprKind::kLiteral)) {
          labels.insert(expr);
        } else if (!expr->deterministic || (value && !sameExpr(*value, *expr))) {
          return false;
        } else {
          value = expr;
        }
      }
      labelled |= column.type.isInteger() && labels.size() == count();
      valueCount += value ? 1 : 0;
    }
    for (size_t set = 0; labelled && valueCount > 0 && set < count(); ++set) {
      if (keysOf(set).size() == valueCount) return true;
    }
    return false;
  }

  bool findArguments() {
    Exprs used;
    for (const AggregateCall& call : aggregate_.calls) {
      append(used, call.arguments);
      if (call.filter) used.push_back(call.filter);
    }
    for (const Column& column : columnsOf(used)) {
      const size_t position = positionOf(column.id, expand_.columns);
      const ExprPtr& source = expand_.projections[0][position];
      if (!isTrivial(*source) || !sameInAll(position)) return false;
      arguments_[column.id] = source;
    }
    return true;
  }

  const Aggregate& aggregate_;
  const Expand& expand_;
  std::vector<size_t> positions_;
  Exprs values_;
  Substitution arguments_;
};

// The groups of one set.
struct Level {
  PlanPtr plan;
  // Ascending numbers of keys, and the columns that hold them, by number.
  std::vector<size_t> keys;
  Columns keyColumns;
  Columns results;
  uint32_t sharedId = 0;
};

class RollUp {
 public:
  RollUp(const PlanPtr& plan, const GroupingSets& sets, PlanIds& ids)
      : plan_(plan), aggregate_(*plan->as<Aggregate>()), sets_(sets), ids_(ids) {}

  // Each set from the smallest one that has all of its keys. pruneColumns unshares those with one reader.
  PlanPtr chained() const {
    std::vector<std::vector<size_t>> keys;
    keys.reserve(sets_.count());
    for (size_t set = 0; set < sets_.count(); ++set) keys.push_back(sets_.keysOf(set));
    std::vector<size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t set) { return keys[set].size(); });

    std::vector<Level> levels = {finest()};
    UnionAll all{plan_->outputs(), {}};
    std::vector<PlanPtr> branches;
    for (const size_t set : order) {
      Level level = *std::find_if(levels.rbegin(), levels.rend(), [&](const Level& finer) {
        return std::ranges::includes(finer.keys, keys[set]);
      });
      if (level.keys != keys[set]) level = levels.emplace_back(coarser(reader(level), keys[set]));
      branches.push_back(labelled(reader(level), set));
      all.sources.push_back(branches.back()->outputs());
    }
    return makePlan(std::move(all), std::move(branches));
  }

  // All sets from copies of the finest groups.
  PlanPtr expanded() const {
    const Level groups = finest();
    Expand expand{aggregate_.keys, {}};
    for (size_t set = 0; set < sets_.count(); ++set) expand.projections.push_back(rowOf(groups, set));
    Aggregate total{aggregate_.keys, {}};
    for (const AggregateCall& call : aggregate_.calls) {
      const Column partial = expand.columns.emplace_back(copyOf(call.output, ids_));
      total.calls.emplace_back(combining(call, makeColumn(partial), ids_)).output = call.output;
    }
    return makePlan(std::move(total), {makePlan(std::move(expand), {groups.plan})});
  }

 private:
  Level finest() const {
    const PlanPtr& rows = plan_->input()->input();
    Level level{.keyColumns = Columns(sets_.keyCount()), .sharedId = ids_.newSharedId()};
    ProjectBuilder project(rows->outputs());
    Aggregate groups{{}, aggregate_.calls};
    for (size_t key = 0; key < sets_.keyCount(); ++key) {
      if (!sets_.valueOf(key)) continue;
      level.keys.push_back(key);
      level.keyColumns[key] = project.compute(sets_.valueOf(key), ids_);
      addIfAbsent(groups.keys, level.keyColumns[key]);
    }
    for (AggregateCall& call : groups.calls) {
      for (ExprPtr& argument : call.arguments) argument = substitute(argument, sets_.arguments());
      call.filter = substitute(call.filter, sets_.arguments());
      call.output = level.results.emplace_back(copyOf(call.output, ids_));
    }
    level.plan = makePlan(std::move(groups), {std::move(project).over(rows)});
    return level;
  }

  // The same groups, under new ids.
  Level reader(Level level) const {
    const Columns& stored = level.plan->outputs();
    Shared shared{level.sharedId, {}};
    for (const Column& column : stored) shared.columns.push_back(copyOf(column, ids_));
    const auto rename = [&](Column& column) { column = shared.columns[positionOf(column.id, stored)]; };
    for (const size_t key : level.keys) rename(level.keyColumns[key]);
    std::ranges::for_each(level.results, rename);
    level.plan = makePlan(std::move(shared), {level.plan});
    return level;
  }

  Level coarser(const Level& finer, std::vector<size_t> keys) const {
    Level level{nullptr, std::move(keys), finer.keyColumns, {}, ids_.newSharedId()};
    ProjectBuilder project(finer.plan->outputs());
    Aggregate groups;
    for (const size_t key : level.keys) addIfAbsent(groups.keys, level.keyColumns[key]);
    // As below an Expand, no rows must give no group.
    if (groups.keys.empty()) groups.keys.push_back(project.compute(countLiteral(0), ids_));
    for (size_t i = 0; i < aggregate_.calls.size(); ++i) {
      groups.calls.push_back(combining(aggregate_.calls[i], makeColumn(finer.results[i]), ids_));
      level.results.push_back(groups.calls.back().output);
    }
    level.plan = makePlan(std::move(groups), {std::move(project).over(finer.plan)});
    return level;
  }

  Exprs rowOf(const Level& level, size_t set) const {
    Exprs row;
    for (size_t key = 0; key < sets_.keyCount(); ++key) {
      row.push_back(sets_.has(set, key) ? makeColumn(level.keyColumns[key]) : sets_.entry(set, key));
    }
    for (const Column& result : level.results) row.push_back(makeColumn(result));
    return row;
  }

  PlanPtr labelled(const Level& level, size_t set) const {
    Project project{{}, rowOf(level, set)};
    for (const Column& column : plan_->outputs()) project.columns.push_back(copyOf(column, ids_));
    return makePlan(std::move(project), {level.plan});
  }

  const PlanPtr& plan_;
  const Aggregate& aggregate_;
  const GroupingSets& sets_;
  PlanIds& ids_;
};

bool groupsByAllValues(const GroupingSets& sets, const Plan& rows) {
  ColumnSet values;
  for (size_t key = 0; key < sets.keyCount(); ++key) {
    if (sets.valueOf(key) && sets.valueOf(key)->is(ExprKind::kColumn)) values.add(sets.valueOf(key)->column);
  }
  return isUniqueOn(rows, values);
}

}  // namespace

PlanPtr rollUpFromFinest(const PlanPtr& plan, RuleContext& context) {
  const auto* aggregate = plan->as<Aggregate>();
  const auto* expand = aggregate ? plan->input()->as<Expand>() : nullptr;
  if (!expand || expand->projections.size() < 2 || !std::ranges::all_of(aggregate->calls, runsInTwoSteps)) {
    return nullptr;
  }
  const std::optional<GroupingSets> sets = GroupingSets::of(*aggregate, *expand);
  if (!sets || groupsByAllValues(*sets, *plan->input()->input())) return nullptr;
  if (PlanPtr sums = withoutAverages(plan, context.ids())) return sums;
  const RollUp rollUp(plan, *sets, context.ids());
  // A runtime filter on a key of all sets can pass an Expand, but not stored groups.
  return sets->count() > kMaxChainedSets || sets->shareAKey() ? rollUp.expanded() : rollUp.chained();
}

}  // namespace rubato
