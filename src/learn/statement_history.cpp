#include "learn/statement_history.h"

#include "learn/join_subsets.h"

namespace rubato {
namespace {

// The others' sizes follow from their inputs'.
bool hasUnknownSize(const Plan& plan) {
  if (const auto* scan = plan.as<Scan>()) return !scan->filters.empty() || scan->table->pushedPlan();
  if (const auto* aggregate = plan.as<Aggregate>()) return !aggregate->keys.empty();
  if (const auto* window = plan.as<Window>()) return window->maxRank.has_value();
  return plan.as<Filter>() || plan.as<Join>() || plan.as<Unnest>();
}

bool isFiled(const SubplanKey& key) { return key.lasting && key.largest; }

class Sightings {
 public:
  Sightings(SubplanKeys& keys, FunctionRef<std::optional<NodeCount>(const Plan&)> countOf)
      : keys_(keys), countOf_(countOf) {}

  // `seconds` belong to the topmost node that is taken down. Returns whether the node gave all of its rows.
  bool collect(const PlanPtr& plan, double seconds) {
    const bool wanted = hasUnknownSize(*plan);
    bool wholeInputs = true;
    for (const PlanPtr& input : plan->inputs()) {
      wholeInputs &= collect(input, wanted || plan->inputs().size() > 1 ? 0 : seconds);
    }
    const std::optional<NodeCount> count = countOf_(*plan);
    if (!count) return wholeInputs;
    // What it made of a part of its input is not even a bound.
    if (count->complete && !wholeInputs && !plan->as<Limit>()) return false;
    if (wanted) add(keys_.of(plan), *count, seconds);
    return count->complete;
  }

  std::vector<History::Sighting> all;

 private:
  void add(const SubplanKey& key, NodeCount count, double seconds) {
    if (!isFiled(key)) return;
    const auto rows = static_cast<double>(count.rows);
    if (count.complete) {
      all.push_back(
          {key.largest->history, key.filtered().low, {rows, true, seconds > 0 ? seconds + key.seconds : 0}});
    }
    if (rows > 0 && (!count.complete || !key.filters.empty())) {
      all.push_back({key.largest->history, key.plain().low, {rows, false}});
    }
  }

  SubplanKeys& keys_;
  FunctionRef<std::optional<NodeCount>(const Plan&)> countOf_;
};

}  // namespace

std::optional<Observation> StatementHistory::find(const PlanPtr& plan) {
  if (!hasUnknownSize(*plan)) return std::nullopt;
  const SubplanKey& key = keys_.of(plan);
  return isFiled(key) && !key.unseen ? key.largest->history->find(key.filtered().low) : std::nullopt;
}

double StatementHistory::rows(const PlanPtr& plan, double estimate) {
  if (!hasUnknownSize(*plan)) return estimate;
  if (const std::optional<Observation> seen = find(plan)) return seen->correct(estimate);
  const SubplanKey& key = keys_.of(plan);
  if (!isFiled(key) || key.filters.empty()) return estimate;
  // Runtime filters only drop rows.
  const std::optional<Observation> whole = key.largest->history->find(key.plain().low);
  return whole && whole->exact ? std::min(estimate, whole->rows) : estimate;
}

std::unique_ptr<JoinHistory> StatementHistory::joins(std::span<const JoinedRelation> relations,
                                                     std::span<const ExprPtr> conjuncts) {
  return makeJoinSubsets(keys_, relations, conjuncts);
}

bool StatementHistory::record(const PlanPtr& stage, double seconds,
                              FunctionRef<std::optional<NodeCount>(const Plan&)> countOf) {
  Sightings sightings(keys_, countOf);
  const bool whole = sightings.collect(stage, seconds);
  if (sightings.all.empty()) return whole;
  for (const auto& [name, era] : keys_.tables()) sightings.all.push_back(History::mark(era));
  history_.record(sightings.all);
  return whole;
}

}  // namespace rubato
