#include "learn/subplan_keys.h"

#include <algorithm>

#include "expr/key_set.h"

namespace rubato {
namespace {

using KeyColumn = SubplanKey::KeyColumn;

constexpr size_t kLeastKeysToSweep = 1024;

ExprHasher hasherOver(const SubplanKey& key) {
  return {HashDetail::kExact, [&key](ColumnId id) { return key.hashOf(id); }};
}

KeyColumn renamed(const KeyColumn* column, ColumnId id) {
  return column ? KeyColumn{id, column->hash, column->equalClass} : KeyColumn{id};
}

// Their number and, for integers, the least and the greatest.
PlanHash summaryOf(const KeySet& keys) {
  const std::vector<ValueRange>& ranges = keys.bounds().ranges();
  if (ranges.empty()) return {};
  return hashParts(keys.size(), ranges.front().low.value_or(Value()).asInt64(),
                   ranges.back().high.value_or(Value()).asInt64());
}

// The key, still without columns, of a node that no conjunct or join moves through.
SubplanKey above(const SubplanKey& input, PlanHash operation) {
  SubplanKey key{.terms = hashParts(operation, input.plain())};
  key.inherit(input);
  return key;
}

// The same with the input's columns.
SubplanKey passing(const SubplanKey& input, PlanHash operation) {
  SubplanKey key = above(input, operation);
  for (const KeyColumn& column : input.columns) key.columns.push_back({column.id, column.hash});
  return key;
}

// Columns that take their values from several lists of expressions.
void addColumnsByCases(const std::vector<Column>& columns, const std::vector<std::vector<ExprPtr>>& cases,
                       ExprHasher& hasher, SubplanKey& key) {
  for (size_t i = 0; i < columns.size(); ++i) {
    PlanHash hash;
    for (const std::vector<ExprPtr>& expressions : cases) hash = hashParts(hash, hasher.of(expressions[i]));
    key.columns.push_back({columns[i].id, hash});
  }
}

}  // namespace

const KeyColumn* SubplanKeys::Stage::columnWith(const std::weak_ptr<const Vector>& vector) const {
  for (size_t i = 0; i < vectors.size(); ++i) {
    if (!vectors[i].owner_before(vector) && !vector.owner_before(vectors[i])) return &key.columns[i];
  }
  return nullptr;
}

const SubplanKey& SubplanKeys::of(const PlanPtr& plan) {
  const auto found = known_.find(plan.get());
  if (found != known_.end() && !found->second.plan.expired()) return found->second.key;
  SubplanKey key =
      std::visit([&](const auto& operation) { return keyOf(operation, *plan); }, plan->operation());
  if (known_.size() >= sweepAt_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.plan.expired(); });
    sweepAt_ = 2 * known_.size() + kLeastKeysToSweep;
  }
  return known_.insert_or_assign(plan.get(), Known{plan, std::move(key)}).first->second.key;
}

void SubplanKeys::noteResult(const PlanPtr& plan, const StageResult& result, double seconds) {
  const SubplanKey& made = of(plan);
  Stage stage{made, result.rows()};
  stage.key.stages.push_back(result.stage());
  stage.key.seconds += seconds;
  stage.key.columns.clear();
  for (size_t i = 0; i < std::min<size_t>(plan->outputs().size(), result.data().width()); ++i) {
    const ColumnId id = plan->outputs()[i].id;
    stage.key.columns.push_back(renamed(made.find(id), id));
    stage.vectors.emplace_back(result.data().column(i));
  }
  stages_.insert_or_assign(result.stage(), std::move(stage));
}

void SubplanKeys::addConjuncts(const ExprPtr& predicate, SubplanKey& key) const {
  ExprHasher hasher = hasherOver(key);
  for (const ExprPtr& conjunct : conjunctsOf(predicate)) {
    if (conjunct->is(ExprKind::kInKeySet)) {
      addRuntimeFilter(*conjunct, key);
    } else if (const auto equal = equatedColumns(*conjunct)) {
      key.equate(equal->first, equal->second);
    } else {
      key.terms += hasher.of(conjunct);
    }
  }
}

void SubplanKeys::addRuntimeFilter(const Expr& filter, SubplanKey& key) const {
  if (!filter.keys) return;
  const PlanHash target = hasherOver(key).of(filter.arguments[0]);
  const KeySet& keys = *filter.keys;
  SubplanKey::RuntimeFilter added{.term = hashParts(target, summaryOf(keys))};
  for (const auto& [number, stage] : stages_) {
    const KeyColumn* source = stage.columnWith(keys.source());
    if (!source) continue;
    added.stage = number;
    // An exact set's summary names it better, as other plans may come to the same keys.
    if (!keys.exact()) added.term = hashParts(target, stage.key.filtered(), source->hash);
    break;
  }
  key.filters.push_back(added);
}

SubplanKey SubplanKeys::keyOf(const Scan& scan, const Plan& /*plan*/) {
  const Table& table = *scan.table;
  SubplanKey key;
  if (const PlanPtr pushed = table.pushedPlan()) {
    const SubplanKey& remote = of(pushed);
    key = remote;
    key.columns.clear();
    for (const ScanColumn& column : scan.columns) {
      key.columns.push_back(renamed(remote.find(pushed->outputs()[column.tableIndex].id), column.column.id));
    }
  } else if (table.isTemporary()) {
    return {.lasting = false};
  } else {
    std::string name = table.name().toString();
    if (!tables_.contains(name)) tables_.emplace(name, history_.eraOf(table));
    const TableEra& era = tables_.at(name);
    key = {.terms = era.hash, .largest = &era, .unseen = era.isNew};
    const ExprHasher hasher = hasherOver(key);
    for (const ScanColumn& column : scan.columns) {
      key.columns.push_back({column.column.id, hashParts(era.hash, hasher.ofTableColumn(table, column))});
    }
  }
  for (const ExprPtr& filter : scan.filters) addConjuncts(filter, key);
  return key;
}

SubplanKey SubplanKeys::keyOf(const Values& values, const Plan& /*plan*/) {
  SubplanKey key{.terms = hashParts("values", values.rows.size())};
  ExprHasher hasher = hasherOver(key);
  addColumnsByCases(values.columns, values.rows, hasher, key);
  return key;
}

SubplanKey SubplanKeys::keyOf(const Materialized& leaf, const Plan& /*plan*/) {
  const auto found = stages_.find(leaf.result->stage());
  if (found == stages_.end() || found->second.rows != leaf.result->rows()) return {.lasting = false};
  const Stage& stage = found->second;
  SubplanKey key = stage.key;
  key.columns.clear();
  for (size_t i = 0; i < leaf.columns.size(); ++i) {
    const KeyColumn* column = stage.key.find(leaf.columns[i].id);
    // The readers of a shared stage have ids of their own.
    key.columns.push_back(
        renamed(column ? column : stage.columnWith(leaf.result->data().column(i)), leaf.columns[i].id));
  }
  return key;
}

SubplanKey SubplanKeys::keyOf(const Filter& filter, const Plan& plan) {
  SubplanKey key = of(plan.input());
  addConjuncts(filter.predicate, key);
  return key;
}

SubplanKey SubplanKeys::keyOf(const Project& project, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  ExprHasher hasher = hasherOver(input);
  SubplanKey key = input;
  key.columns.clear();
  for (size_t i = 0; i < project.columns.size(); ++i) {
    const ExprPtr& expr = project.expressions[i];
    const ColumnId id = project.columns[i].id;
    key.columns.push_back(expr->is(ExprKind::kColumn) ? renamed(input.find(expr->column), id)
                                                      : KeyColumn{id, hasher.of(expr)});
  }
  return key;
}

SubplanKey SubplanKeys::keyOf(const Expand& expand, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  ExprHasher hasher = hasherOver(input);
  SubplanKey key = above(input, hashParts("expand", expand.projections.size()));
  addColumnsByCases(expand.columns, expand.projections, hasher, key);
  return key;
}

SubplanKey SubplanKeys::keyOf(const Aggregate& aggregate, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  // Any of some equal columns makes the same groups.
  ExprHasher hasher(HashDetail::kExact, [&](ColumnId id) {
    const KeyColumn column = renamed(input.find(id), id);
    return column.equalClass == SubplanKey::kNoClass ? column.hash : input.classes[column.equalClass];
  });
  SubplanKey key = above(input, hashParts("aggregate", hashSet(hasher.each(aggregate.keys))));
  for (const Column& column : aggregate.keys) key.columns.push_back({column.id, hasher.of(column)});
  for (const AggregateCall& call : aggregate.calls) key.columns.push_back({call.output.id, hasher.of(call)});
  return key;
}

SubplanKey SubplanKeys::keyOf(const Sort& sort, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  if (!sort.limit) return input;
  return passing(input, hashParts("top", *sort.limit, hasherOver(input).of(sort.keys)));
}

SubplanKey SubplanKeys::keyOf(const Limit& limit, const Plan& plan) {
  return passing(of(plan.input()), hashParts("limit", limit.offset, limit.count.value_or(-1)));
}

SubplanKey SubplanKeys::keyOf(const Window& window, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  ExprHasher hasher = hasherOver(input);
  const PlanHash over = hashParts(hashSet(hasher.each(window.partition)), hasher.of(window.order));
  SubplanKey key = passing(input, hashParts("window", over, hasher.of(window.maxRank)));
  for (const WindowCall& call : window.calls) key.columns.push_back({call.output.id, hasher.of(call)});
  return key;
}

SubplanKey SubplanKeys::keyOf(const Unnest& unnest, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  SubplanKey key =
      passing(input, hashParts("unnest", hasherOver(input).of(unnest.collections), unnest.outer));
  for (size_t i = plan.input()->outputs().size(), added = 0; i < plan.outputs().size(); ++i) {
    key.columns.push_back({plan.outputs()[i].id, hashParts(key.terms, added++)});
  }
  return key;
}

SubplanKey SubplanKeys::keyOf(const Shared& shared, const Plan& plan) {
  const SubplanKey& input = of(plan.input());
  SubplanKey key = input;
  key.columns.clear();
  for (size_t i = 0; i < shared.columns.size(); ++i) {
    key.columns.push_back(renamed(input.find(plan.input()->outputs()[i].id), shared.columns[i].id));
  }
  return key;
}

SubplanKey SubplanKeys::keyOf(const Join& join, const Plan& plan) {
  const auto [kind, first] = orientationOf(join.kind);
  SubplanKey key = of(plan.input(first));
  SubplanKey other = of(plan.input(1 - first));
  key.markColumns();
  other.markColumns();
  if (kind == JoinKind::kInner) {
    key.terms += other.terms;
    key.include(other);
    for (const JoinKey& pair : join.keys) {
      if (pair.nullsEqual) {
        key.terms += hasherOver(key).of(pair);
      } else {
        key.equate(pair.left.id, pair.right.id);
      }
    }
    addConjuncts(join.condition, key);
  } else {
    key.inherit(other);
    for (const KeyColumn& column : other.columns) key.columns.push_back({column.id, column.hash});
    const bool full = kind == JoinKind::kFull;
    const PlanHash term = attachmentTerm(kind, join, full ? key.plain() + other.plain() : other.plain(), key);
    if (full) key = passing(key, {});
    key.terms = full ? term : key.terms + term;
    if (kind == JoinKind::kMark) key.columns.push_back({join.mark.id, term});
  }
  std::erase_if(key.filters, [&](const SubplanKey::RuntimeFilter& filter) {
    return std::ranges::find(key.stages, filter.stage) != key.stages.end();
  });
  return key;
}

SubplanKey SubplanKeys::keyOf(const UnionAll& all, const Plan& plan) {
  SubplanKey key{.terms = hashText("union")};
  for (const Column& column : all.columns) key.columns.push_back({column.id});
  for (size_t branch = 0; branch < all.sources.size(); ++branch) {
    const SubplanKey& input = of(plan.input(branch));
    key.terms = hashParts(key.terms, input.plain());
    key.inherit(input);
    for (size_t i = 0; i < all.columns.size(); ++i) {
      key.columns[i].hash = hashParts(key.columns[i].hash, input.hashOf(all.sources[branch][i].id));
    }
  }
  return key;
}

}  // namespace rubato
