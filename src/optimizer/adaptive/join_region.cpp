#include "optimizer/adaptive/join_region.h"

namespace rubato {
namespace {

// A join that gives more rows than its larger side counts as this much larger still. Those that do not can
// run in any order in linear time.
constexpr double kExpansionPenalty = 4;
constexpr double kExpansionSlack = 1.25;

bool isSelection(const Plan& plan) { return plan.as<Project>() && onlySelects(*plan.as<Project>()); }

PlanPtr narrowed(const PlanPtr& plan, const ColumnSet& wanted) {
  Columns kept = plan->outputs();
  std::erase_if(kept, [&](const Column& column) { return !wanted.contains(column.id); });
  return selected(plan, kept);
}

// Numbers the classes of columns that the keys make equal.
std::vector<Columns> classesOf(const std::vector<JoinKey>& keys) {
  std::vector<Columns> classes;
  const auto classOf = [&](const Column& column) {
    const auto has = [&](const Columns& members) { return std::ranges::count(members, column) > 0; };
    const size_t index = std::ranges::find_if(classes, has) - classes.begin();
    if (index == classes.size()) classes.push_back({column});
    return index;
  };
  for (const JoinKey& key : keys) {
    const size_t left = classOf(key.left);
    const size_t right = classOf(key.right);
    if (left != right) append(classes[left], std::exchange(classes[right], {}));
  }
  std::erase_if(classes, [](const Columns& members) { return members.empty(); });
  return classes;
}

}  // namespace

const Materialized* finishedRowsOf(const Plan& plan) {
  return isSelection(plan) ? finishedRowsOf(*plan.input()) : plan.as<Materialized>();
}

bool JoinRegion::startsAt(const Plan& plan) {
  if (const auto* filter = plan.as<Filter>())
    return filter->predicate->deterministic && startsAt(*plan.input());
  if (isSelection(plan)) return startsAt(*plan.input());
  const auto* join = plan.as<Join>();
  return join && join->kind == JoinKind::kInner && std::ranges::none_of(join->keys, &JoinKey::nullsEqual) &&
         (!join->condition || join->condition->deterministic);
}

JoinRegion::JoinRegion(const PlanPtr& root) : outputs_(root->outputs()) {
  std::vector<JoinKey> keys;
  collect(root, keys);
  const std::vector<Columns> classes = classesOf(keys);
  for (const PlanPtr& relation : relations_) {
    const ColumnSet own(relation->outputs());
    for (Columns& members : keyColumns_.emplace_back(classes)) {
      std::erase_if(members, [&](const Column& column) { return !own.contains(column.id); });
    }
  }
}

void JoinRegion::collect(const PlanPtr& plan, std::vector<JoinKey>& keys) {
  if (!startsAt(*plan)) {
    PlanPtr relation = plan;
    while (finishedRowsOf(*relation) && !relation->as<Materialized>()) relation = relation->input();
    return relations_.push_back(relation);
  }
  if (const auto* filter = plan->as<Filter>()) append(conditions_, conjunctsOf(filter->predicate));
  if (const auto* join = plan->as<Join>()) {
    append(keys, join->keys);
    append(conditions_, conjunctsOf(join->condition));
  }
  for (const PlanPtr& input : plan->inputs()) collect(input, keys);
}

std::pair<Columns, Columns> JoinRegion::sharedKeys(size_t first, size_t second) const {
  std::pair<Columns, Columns> shared;
  for (size_t key = 0; key < keyColumns_[first].size(); ++key) {
    if (keyColumns_[first][key].empty() || keyColumns_[second][key].empty()) continue;
    shared.first.push_back(keyColumns_[first][key][0]);
    shared.second.push_back(keyColumns_[second][key][0]);
  }
  return shared;
}

class JoinRegion::Builder {
 public:
  Builder(const JoinRegion& region, const Sizes& sizes)
      : region_(region), conditions_(region.conditions_), shares_(sizes.matchingShares) {
    for (size_t i = 0; i < region.relations_.size(); ++i) {
      trees_.push_back({region.relations_[i], sizes.rows[i], region.keyColumns_[i]});
    }
  }

  Arrangement run() {
    Arrangement result;
    for (size_t joins = 1; joins < trees_.size(); ++joins) {
      const auto [first, second] = bestPair();
      merge(first, second);
      result.plan = trees_[first].plan;
      if (joins == 1) result = {result.plan, result.plan, first, second, trees_[first].rows};
      result.peakRows = std::max(result.peakRows, trees_[first].rows);
    }
    result.plan = selected(result.plan, region_.outputs_);
    return result;
  }

 private:
  struct Tree {
    // Null once it is part of another.
    PlanPtr plan;
    double rows;
    std::vector<Columns> keyColumns;
  };

  enum class Link : uint8_t { kKey, kCondition, kNone };

  static ColumnSet columnsOfBoth(const Tree& first, const Tree& second) {
    ColumnSet both(first.plan->outputs());
    both.unite(ColumnSet(second.plan->outputs()));
    return both;
  }

  Link linkBetween(const Tree& first, const Tree& second) const {
    for (size_t key = 0; key < first.keyColumns.size(); ++key) {
      if (!first.keyColumns[key].empty() && !second.keyColumns[key].empty()) return Link::kKey;
    }
    if (conditions_.empty()) return Link::kNone;
    const ColumnSet both = columnsOfBoth(first, second);
    const auto tested = [&](const ExprPtr& condition) { return both.covers(*condition); };
    return std::ranges::any_of(conditions_, tested) ? Link::kCondition : Link::kNone;
  }

  double joinedRows(size_t first, size_t second) const {
    return trees_[first].rows * trees_[second].rows * shares_[first][second];
  }

  std::pair<size_t, size_t> bestPair() const {
    std::optional<std::tuple<Link, double, size_t, size_t>> best;
    for (size_t first = 0; first < trees_.size(); ++first) {
      for (size_t second = first + 1; trees_[first].plan && second < trees_.size(); ++second) {
        if (!trees_[second].plan) continue;
        const double rows = joinedRows(first, second);
        const bool expands = rows > kExpansionSlack * std::max(trees_[first].rows, trees_[second].rows);
        const std::tuple rank(linkBetween(trees_[first], trees_[second]),
                              expands ? rows * kExpansionPenalty : rows, first, second);
        if (!best || rank < *best) best = rank;
      }
    }
    return {std::get<2>(*best), std::get<3>(*best)};
  }

  // Leaves the join in the place of the first.
  void merge(size_t first, size_t second) {
    const double rows = joinedRows(first, second);
    Tree probe = std::exchange(trees_[first], {});
    Tree build = std::exchange(trees_[second], {});
    if (build.rows > probe.rows) std::swap(probe, build);
    Join join{.condition = takeConditions(columnsOfBoth(probe, build))};
    for (size_t key = 0; key < probe.keyColumns.size(); ++key) {
      equate(probe.keyColumns[key], build.keyColumns[key], join.keys);
    }
    const PlanPtr plan = makePlan(std::move(join), {probe.plan, build.plan});
    trees_[first] = {narrowed(plan, stillNeeded(probe.keyColumns)), rows, std::move(probe.keyColumns)};
    // Keys with different relations may well be correlated, so only the strongest counts.
    for (size_t other = 0; other < trees_.size(); ++other) {
      shares_[first][other] = shares_[other][first] = std::min(shares_[first][other], shares_[second][other]);
    }
  }

  // Leaves in `probe` the columns that stand for the key after the join.
  static void equate(Columns& probe, const Columns& build, std::vector<JoinKey>& keys) {
    if (probe.empty() || build.empty()) return append(probe, build);
    for (const Column& column : build) keys.push_back({probe[0], column});
    for (const Column& column : std::span(probe).subspan(1)) keys.push_back({column, build[0]});
    probe.resize(1);
  }

  ExprPtr takeConditions(const ColumnSet& available) {
    Exprs taken;
    std::erase_if(conditions_, [&](const ExprPtr& condition) {
      if (available.covers(*condition)) taken.push_back(condition);
      return available.covers(*condition);
    });
    return conditionOf(std::move(taken));
  }

  ColumnSet stillNeeded(const std::vector<Columns>& keyColumns) const {
    ColumnSet needed(region_.outputs_);
    for (const ExprPtr& condition : conditions_) needed.addColumnsOf(*condition);
    for (size_t key = 0; key < keyColumns.size(); ++key) {
      const auto has = [&](const Tree& other) { return other.plan && !other.keyColumns[key].empty(); };
      if (std::ranges::any_of(trees_, has)) needed.unite(ColumnSet(keyColumns[key]));
    }
    return needed;
  }

  const JoinRegion& region_;
  Exprs conditions_;
  std::vector<std::vector<double>> shares_;
  std::vector<Tree> trees_;
};

JoinRegion::Arrangement JoinRegion::arrange(const Sizes& sizes) const { return Builder(*this, sizes).run(); }

}  // namespace rubato
