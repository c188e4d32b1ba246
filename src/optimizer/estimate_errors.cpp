#include "optimizer/estimate_errors.h"

#include <cmath>

#include "optimizer/sampling/table_knowledge.h"
#include "optimizer/statistics.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

constexpr double kGreatestFactor = 1000;

uint64_t keyOfConjuncts(std::span<const ExprPtr> conjuncts) {
  uint64_t key = 0;
  for (const ExprPtr& conjunct : conjuncts) {
    // Not the expression's hash, which is not the same in every process.
    if (!conjunct->is(ExprKind::kInKeySet))
      forEachColumn(*conjunct, [&](const Column& one) { key += factKey(one.id); });
  }
  return key;
}

}  // namespace

uint64_t EstimateErrors::keyOf(const PlanPtr& plan) {
  if (const auto found = keys_.find(plan); found != keys_.end()) return found->second;
  const uint64_t key = computeKey(*plan);
  return keys_[plan] = key;
}

uint64_t EstimateErrors::computeKey(const Plan& plan) {
  if (const auto* scan = plan.as<Scan>())
    return factKey(std::hash<std::string>()(scan->table->name().table)) + keyOfConjuncts(scan->filters);
  if (const auto* leaf = plan.as<Materialized>()) return factKey(leaf->result->stage(), leaf->result->rows());
  uint64_t key = 0;
  for (const PlanPtr& input : plan.inputs()) key += keyOf(input);
  if (const auto* filter = plan.as<Filter>())
    return key + (plan.input()->as<Join>() ? 0 : keyOfConjuncts(conjunctsOf(filter->predicate)));
  const bool keepsKey = plan.as<Join>() || plan.as<Project>() || plan.as<Shared>() || plan.as<Window>();
  return keepsKey ? key : factKey(key, plan.operation().index());
}

double EstimateErrors::distort(double estimate, uint64_t key) const {
  const double uniform = static_cast<double>(factKey(seed_, key) >> 11) * 0x1p-53;
  return std::clamp(estimate * std::pow(kGreatestFactor, 2 * uniform - 1), 1.0, kMaxEstimatedRows);
}

bool EstimateErrors::isExact(const Plan& plan) {
  if (plan.as<Project>() || plan.as<Sort>() || plan.as<Window>()) return isExact(*plan.input());
  return plan.as<Materialized>() || plan.as<Values>() ||
         (plan.as<Aggregate>() && plan.as<Aggregate>()->keys.empty());
}

}  // namespace rubato
