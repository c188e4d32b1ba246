#include "optimizer/joins/join_sizes.h"

#include <cmath>

#include "optimizer/estimate_errors.h"

namespace rubato {
namespace {

constexpr double kMinSelectivity = 1e-30;
// With more pairs of joined columns, samples are not compared.
constexpr size_t kMaxSampledLinks = 400;
// Keys that span more than this many times their table's rows index no array or bitmap.
constexpr double kSparsestDenseKey = 32;
constexpr double kAlwaysDenseWidth = 1 << 20;

bool isDense(const ColumnStatistics& column, const Type& type) {
  return type.physical() == Physical::kInt64 && column.range &&
         column.range->width() <= std::max(kSparsestDenseKey * column.sourceRows, kAlwaysDenseWidth);
}

}  // namespace

JoinSizes::JoinSizes(const JoinGraph& graph, Estimator& estimator, PlanHistory* history)
    : graph_(graph), estimator_(estimator) {
  relations_.reserve(graph.relations().size());
  for (const JoinRelation& relation : graph.relations()) addRelation(relation);
  for (const JoinGraph::KeyClass& key : graph.keys()) {
    std::vector<Member> members;
    members.reserve(key.size());
    for (const auto& [column, relation] : key) members.push_back({relation, makeColumn(column)});
    addKey(std::move(members), false);
  }
  for (const auto& [expr, set, equality] : graph.predicates()) {
    if (equality) {
      const auto member = [&](const ExprPtr& value) {
        return Member{graph.relationsOf(value).first(), value};
      };
      addKey({member(equality->left), member(equality->right)}, equality->nullsEqual);
    } else {
      predicates_.emplace_back(set, std::log(std::max(selectivityOf(expr), kMinSelectivity)));
    }
  }
  for (Relation& relation : relations_) relation.links.estimate(links_ <= kMaxSampledLinks);
  if (!history || relations_.size() > JoinHistory::kMaxRelations) return;
  std::vector<JoinedRelation> joined;
  for (const JoinRelation& relation : graph.relations())
    joined.push_back({relation.plan, relation.attachment ? &*relation.attachment : nullptr});
  history_ = history->joins(joined, graph.conjuncts());
}

void JoinSizes::addRelation(const JoinRelation& relation) {
  Relation& added = relations_.emplace_back();
  added.statistics = &estimator_.statistics(relation.plan);
  added.rows = std::max(estimator_.rows(relation.plan), 1.0);
  const auto rowsOf = [&](const PlanPtr& plan) { return std::max(estimator_.statistics(plan).rows, 1.0); };
  added.logFactor =
      std::log(relation.attachment ? rowsOf(relation.writtenJoin) / rowsOf(relation.writtenDriver)
                                   : rowsOf(relation.plan));
  if (EstimateErrors* errors = estimator_.errors()) added.errorKey = errors->keyOf(relation.plan);
}

void JoinSizes::addKey(std::vector<Member> members, bool nullsEqual) {
  // Small relations are the most often filtered, and so should be compared with each other directly.
  std::ranges::sort(members, {}, [&](const Member& member) {
    return std::pair(relations_[member.relation].statistics->rows, member.relation);
  });
  const size_t first = keyColumns_.size();
  RelationSet all;
  bool dense = false;
  for (size_t i = 0; i < members.size(); ++i) {
    Relation& relation = relations_[members[i].relation];
    const ColumnStatistics& column =
        keyColumns_.emplace_back(relation.statistics->of(*members[i].value).measured());
    for (size_t earlier = 0; earlier < i; ++earlier)
      relation.links.add(members[earlier].relation,
                         {&column, &keyColumns_[first + earlier], relation.keys, nullsEqual});
    relation.keys += i > 0;
    links_ += i;
    dense |= isDense(column, members[i].value->type);
    all.add(members[i].relation);
  }
  if (!dense) all.forEach([&](size_t index) { relations_[index].hashedNeighbors |= all; });
}

double JoinSizes::selectivityOf(const ExprPtr& predicate) const {
  Statistics statistics;
  for (const Column& column : columnsOf({&predicate, 1})) {
    const JoinRelation& relation = graph_.relations()[graph_.relationsOf(makeColumn(column)).first()];
    // Marks and padded rows come about in the join.
    const Statistics& source =
        estimator_.statistics(relation.attachment ? relation.writtenJoin : relation.plan);
    statistics.columns.push_back(source.of(column.id));
    statistics.rows = std::max(statistics.rows, source.rows);
  }
  return applyConjuncts({&predicate, 1}, statistics);
}

double JoinSizes::rows(const RelationSet& set) const {
  double logRows = 0;
  uint64_t errorKey = 0;
  set.forEach([&](size_t index) {
    const Relation& relation = relations_[index];
    logRows +=
        relation.logFactor + relation.links.logSelectivity([&](size_t partner) { return set.has(partner); });
    errorKey += relation.errorKey;
  });
  for (const auto& [relations, logSelectivity] : predicates_) {
    if (relations.within(set)) logRows += logSelectivity;
  }
  double rows = std::min(std::exp(logRows), kMaxEstimatedRows);
  if (history_) rows = history_->rows(set.first64(), rows);
  return estimator_.errors() ? estimator_.errors()->distort(rows, errorKey) : std::max(rows, 1.0);
}

}  // namespace rubato
