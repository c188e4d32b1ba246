#pragma once

#include <map>
#include <unordered_map>

#include "learn/subplan_key.h"
#include "plan/stage_result.h"

namespace rubato {

// Works out the keys of one statement's subplans, and remembers them without keeping the subplans alive.
class SubplanKeys {
 public:
  explicit SubplanKeys(History& history) : history_(history) {}

  // Good for as long as the plan lives.
  const SubplanKey& of(const PlanPtr& plan);
  // From now on, a leaf with this result has the key of the plan that made it.
  void noteResult(const PlanPtr& plan, const StageResult& result, double seconds);
  // The tables met so far.
  const std::map<std::string, TableEra>& tables() const { return tables_; }

 private:
  struct Known {
    std::weak_ptr<const Plan> plan;
    SubplanKey key;
  };
  // The key has a column for each of the result's.
  struct Stage {
    SubplanKey key;
    uint64_t rows = 0;
    std::vector<std::weak_ptr<const Vector>> vectors;

    const SubplanKey::KeyColumn* columnWith(const std::weak_ptr<const Vector>& vector) const;
  };

  void addConjuncts(const ExprPtr& predicate, SubplanKey& key) const;
  void addRuntimeFilter(const Expr& filter, SubplanKey& key) const;

  SubplanKey keyOf(const Scan& scan, const Plan& plan);
  static SubplanKey keyOf(const Values& values, const Plan& plan);
  SubplanKey keyOf(const Materialized& leaf, const Plan& plan);
  SubplanKey keyOf(const Filter& filter, const Plan& plan);
  SubplanKey keyOf(const Project& project, const Plan& plan);
  SubplanKey keyOf(const Expand& expand, const Plan& plan);
  SubplanKey keyOf(const Aggregate& aggregate, const Plan& plan);
  SubplanKey keyOf(const Sort& sort, const Plan& plan);
  SubplanKey keyOf(const Limit& limit, const Plan& plan);
  SubplanKey keyOf(const Window& window, const Plan& plan);
  SubplanKey keyOf(const Unnest& unnest, const Plan& plan);
  SubplanKey keyOf(const Shared& shared, const Plan& plan);
  SubplanKey keyOf(const Join& join, const Plan& plan);
  SubplanKey keyOf(const UnionAll& all, const Plan& plan);

  History& history_;
  std::map<std::string, TableEra> tables_;
  std::unordered_map<const Plan*, Known> known_;
  size_t sweepAt_ = 0;
  std::map<uint32_t, Stage> stages_;
};

}  // namespace rubato
