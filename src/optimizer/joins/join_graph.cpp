#include "optimizer/joins/join_graph.h"

#include <cmath>
#include <map>

namespace rubato {
namespace {

// The cost of storing one value, in probes of a hash table.
constexpr double kFixedValueCost = 0.5;
constexpr double kStringValueCost = 2;
constexpr double kMinSelectivity = 1e-30;

// A single join stays where it is: lower down it could fail for rows that another join drops.
bool isMovable(const Join& join) {
  if (join.kind == JoinKind::kFull || join.kind == JoinKind::kSingle) return false;
  return (!join.condition || join.condition->deterministic) &&
         (!join.markTest || join.markTest->deterministic);
}

bool isDrivenByRight(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kRightSemi || kind == JoinKind::kRightAnti;
}

void addFilter(JoinRelation& relation, const ExprPtr& conjunct) {
  const auto* filter = relation.plan->as<Filter>();
  Exprs conjuncts = filter ? conjunctsOf(filter->predicate) : Exprs();
  conjuncts.push_back(conjunct);
  relation.plan = filtered(filter ? relation.plan->input() : relation.plan, std::move(conjuncts));
}

double widthOf(const Columns& columns) {
  double width = 0;
  for (const Column& column : columns) {
    width += column.type.physical() >= Physical::kString ? kStringValueCost : kFixedValueCost;
  }
  return width;
}

}  // namespace

bool JoinGraph::startsAt(const Plan& plan) {
  if (const auto* filter = plan.as<Filter>())
    return filter->predicate->deterministic && startsAt(*plan.input());
  return plan.as<Join>() && isMovable(*plan.as<Join>());
}

JoinGraph::JoinGraph(const PlanPtr& root, Estimator& estimator, FunctionRef<PlanPtr(const PlanPtr&)> rewrite)
    : estimator_(estimator) {
  collect(root, 0, rewrite);
  sortConjuncts();
  estimateRelations();
  estimateKeys();
  estimatePredicates();
}

// `reserved` counts the relations that the nodes above have yet to add.
void JoinGraph::collect(const PlanPtr& plan, size_t reserved, FunctionRef<PlanPtr(const PlanPtr&)> rewrite) {
  if (!startsAt(*plan) || relations_.size() + reserved + 2 > kMaxRelations)
    return addRelation({rewrite(plan)});
  if (const auto* filter = plan->as<Filter>()) {
    append(conjuncts_, conjunctsOf(filter->predicate));
    return collect(plan->input(), reserved, rewrite);
  }
  Join join = *plan->as<Join>();
  const size_t driver = isDrivenByRight(join.kind) ? 1 : 0;
  const size_t first = relations_.size();
  collect(plan->input(driver), reserved + 1, rewrite);
  if (join.kind == JoinKind::kInner) {
    append(conjuncts_, conjunctsOf(join));
    return collect(plan->input(1), reserved, rewrite);
  }
  if (driver == 1) join.kind = flipped(join.kind);
  join.condition = conditionOf(conjunctsOf(join));
  join.keys.clear();
  JoinRelation relation{rewrite(plan->input(1 - driver)), join,
                        relationsOf(join.condition) | relationsOf(join.markTest)};
  if (relation.needs.none()) relation.needs.set(first);
  if (join.kind == JoinKind::kMark) marks_.push_back(estimator_.statistics(plan).of(join.mark.id));
  relation.factor = estimator_.rows(plan) / std::max(estimator_.rows(plan->input(driver)), 1.0);
  addRelation(std::move(relation));
}

void JoinGraph::addRelation(JoinRelation relation) {
  const JoinKind kind = relation.attachment ? relation.attachment->kind : JoinKind::kInner;
  if (kind == JoinKind::kMark) relationOf_[relation.attachment->mark.id] = relations_.size();
  if (kind == JoinKind::kInner || kind == JoinKind::kLeft) {
    for (const Column& column : relation.plan->outputs()) relationOf_[column.id] = relations_.size();
  }
  relations_.push_back(std::move(relation));
}

RelationSet JoinGraph::relationsOf(const ExprPtr& expr) const {
  RelationSet set;
  if (!expr) return set;
  forEachColumn(*expr, [&](const Column& column) {
    if (const auto found = relationOf_.find(column.id); found != relationOf_.end()) set.set(found->second);
  });
  return set;
}

// Each conjunct becomes part of a key, a filter of one relation, or a predicate.
void JoinGraph::sortConjuncts() {
  RelationSet attached;
  for (size_t i = 0; i < relations_.size(); ++i) attached[i] = relations_[i].attachment.has_value();
  EqualColumns equal;
  for (const ExprPtr& conjunct : conjuncts_) {
    RelationSet set = relationsOf(conjunct);
    if (set.none()) set.set(0);
    if (equatesColumns(*conjunct) && (set & attached).none()) {
      equal.add(*conjunct);
    } else if (set.count() > 1 || (set & attached).any()) {
      predicates_.push_back({conjunct, set});
    } else {
      size_t only = 0;
      while (!set[only]) ++only;
      addFilter(relations_[only], conjunct);
    }
  }
  for (const Columns& columns : equal.classes()) addKeyClass(columns);
}

void JoinGraph::addKeyClass(const Columns& columns) {
  KeyClass key;
  for (const Column& column : columns) {
    const size_t relation = relationOf_.at(column.id);
    const auto sibling = std::ranges::find(key, relation, &KeyMember::relation);
    if (sibling == key.end()) {
      key.push_back({column, relation});
    } else {
      addFilter(relations_[relation], makeEquality(makeColumn(sibling->column), makeColumn(column)));
    }
  }
  if (key.size() > 1) keys_.push_back(std::move(key));
}

void JoinGraph::estimateRelations() {
  for (JoinRelation& relation : relations_) {
    relation.rows = std::max(estimator_.rows(relation.plan), 1.0);
    relation.width = widthOf(relation.plan->outputs());
    if (!relation.attachment) relation.factor = relation.rows;
    logFactors_.push_back(std::log(relation.factor));
  }
}

void JoinGraph::connect(const RelationSet& set, bool byKey) {
  for (size_t i = 0; i < relations_.size(); ++i) {
    if (!set[i]) continue;
    relations_[i].neighbors |= set;
    if (byKey) relations_[i].keyNeighbors |= set;
  }
}

void JoinGraph::estimateKeys() {
  std::map<std::pair<size_t, size_t>, CompositeKey> composites;
  std::vector<size_t> keyCounts(relations_.size());
  for (const KeyClass& key : keys_) {
    for (const KeyMember& member : key) ++keyCounts[member.relation];
  }
  for (KeyClass& key : keys_) {
    RelationSet set;
    for (KeyMember& member : key) {
      member.statistics = estimator_.statistics(relations_[member.relation].plan).of(member.column.id);
      set.set(member.relation);
    }
    connect(set, true);
    // A join's key is then a column of its largest table, which most often streams.
    std::ranges::stable_sort(key, std::greater(),
                             [](const KeyMember& member) { return member.statistics.sourceRows; });
    for (KeyMember& member : key) {
      double domain = member.statistics.domain;
      for (const KeyMember& other : key) {
        domain = std::min(domain, domainAgainst(member.statistics, other.statistics));
        if (other.relation < member.relation && keyCounts[other.relation] > 1 &&
            keyCounts[member.relation] > 1) {
          composites[{member.relation, other.relation}].add(member.statistics, other.statistics);
        }
      }
      member.logDomain = std::log(domain);
    }
  }
  for (const auto& [pair, composite] : composites) {
    if (composite.correction() > 1)
      corrections_.push_back({pair.first, pair.second, std::log(composite.correction())});
  }
}

void JoinGraph::estimatePredicates() {
  for (Predicate& predicate : predicates_) {
    Statistics statistics{0, marks_};
    for (const Column& column : columnsOf({&predicate.expr, 1})) {
      const Statistics& source = estimator_.statistics(relations_[relationOf_.at(column.id)].plan);
      statistics.columns.push_back(source.of(column.id));
      statistics.rows = std::max(statistics.rows, source.rows);
    }
    predicate.logSelectivity =
        std::log(std::max(applyConjuncts({&predicate.expr, 1}, statistics), kMinSelectivity));
    const std::optional<Equality> equality = asEquality(*predicate.expr);
    const bool isKey = equality && relationsOf(equality->left).any() && relationsOf(equality->right).any() &&
                       (relationsOf(equality->left) & relationsOf(equality->right)).none();
    if (predicate.relations.count() == 2) connect(predicate.relations, isKey);
  }
}

double JoinGraph::rows(const RelationSet& set) const {
  double logRows = 0;
  for (size_t i = 0; i < relations_.size(); ++i) logRows += set[i] ? logFactors_[i] : 0;
  for (const Predicate& predicate : predicates_) {
    if (isSubset(predicate.relations, set)) logRows += predicate.logSelectivity;
  }
  // Each column of a key but the one with the fewest values divides the rows by its own.
  for (const KeyClass& key : keys_) {
    std::optional<double> fewest;
    for (const KeyMember& member : key) {
      if (!set[member.relation]) continue;
      logRows -= member.logDomain;
      fewest = std::min(fewest.value_or(member.logDomain), member.logDomain);
    }
    logRows += fewest.value_or(0);
  }
  // Three relations on one composite key are two joins, not three.
  RelationSet corrected;
  for (const Correction& correction : corrections_) {
    if (!set[correction.first] || !set[correction.second] || corrected[correction.first]) continue;
    corrected.set(correction.first);
    logRows += correction.logFactor;
  }
  return std::clamp(std::exp(logRows), 1.0, kMaxEstimatedRows);
}

Exprs JoinGraph::predicatesBetween(const RelationSet& left, const RelationSet& right) const {
  Exprs conjuncts;
  for (const KeyClass& key : keys_) {
    const auto a = std::ranges::find_if(key, [&](const KeyMember& member) { return left[member.relation]; });
    const auto b = std::ranges::find_if(key, [&](const KeyMember& member) { return right[member.relation]; });
    if (a != key.end() && b != key.end())
      conjuncts.push_back(makeEquality(makeColumn(a->column), makeColumn(b->column)));
  }
  for (const Predicate& predicate : predicates_) {
    // A predicate on an attached relation alone tests the join's output, so it counts too.
    const bool before = right.count() > 1 && isSubset(predicate.relations, right);
    if (isSubset(predicate.relations, left | right) && !isSubset(predicate.relations, left) && !before) {
      conjuncts.push_back(predicate.expr);
    }
  }
  return conjuncts;
}

}  // namespace rubato
