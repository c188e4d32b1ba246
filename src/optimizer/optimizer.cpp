#include "optimizer/optimizer.h"

#include "optimizer/adaptive/plan_edits.h"
#include "optimizer/normalize.h"
#include "optimizer/rules.h"
#include "optimizer/rules/constant_keys.h"

namespace rubato {
namespace {

// These never make a plan worse, and hold inside correlated subqueries too.
constexpr Rule kNormalizingRules[] = {
    {"propagate_empty", propagateEmpty},
    {"merge_projects", mergeProjects},
    {"remove_limit", removeLimit},
    {"merge_limits", mergeLimits},
    {"limit_into_sort", limitIntoSort},
    {"push_down_limit", pushDownLimit},
    {"right_join_to_left", rightJoinToLeft},
    {"single_join_to_left", singleJoinToLeft},
    {"one_row_join_to_inner", oneRowJoinToInner},
    {"simplify_exists", simplifyExists},
    {"quantified_to_extremes", quantifiedToExtremes},
    {"remove_distinct", removeDistinct},
    {"remove_dependent_keys", removeDependentKeys},
};

// These would hide from decorrelation the shapes that it handles best.
constexpr Rule kExpandingRules[] = {
    {"split_distinct_calls", splitDistinctCalls},
};

// These copy or store rows, or hide keys, which would hinder the steps before them.
constexpr Rule kReshapingRules[] = {
    {"push_down_top_n", pushDownTopN},
    {"roll_up_from_finest", rollUpFromFinest},
    {"remove_constant_keys", removeConstantKeys},
};

// Until these run, a join has all of its test in its condition, and a scan has no filters.
constexpr Rule kLoweringRules[] = {
    {"extract_join_keys", extractJoinKeys},
    {"limit_into_window", limitIntoWindow},
    {"filter_into_scan", filterIntoScan},
    {"merge_projects", mergeProjects},
};

constexpr int kMaxRounds = 4;

PlanPtr withNodeRules(const PlanPtr& plan, RuleContext& context) {
  return context.settings().optionalRules ? applyRules(plan, kNormalizingRules, context) : plan;
}

PlanPtr tidied(const PlanPtr& plan, const Columns& outputs, RuleContext& context) {
  return withNodeRules(pruneColumns(plan, outputs, Narrowing::kNone, context), context);
}

// The form that depends on no statistics.
PlanPtr normalize(PlanPtr plan, RuleContext& context) {
  const Columns outputs = plan->outputs();
  if (context.settings().optionalRules) plan = simplifyExpressions(plan, context);
  // Filters go down first, so that a subquery's domain comes from the rows that need it.
  PlanPtr pushed = pushDownFilters(tidied(plan, outputs, context), context);
  plan = applyRules(decorrelate(pushed, context), kExpandingRules, context);
  // Each of the two may give the other more to do.
  for (int round = 1;; ++round) {
    const PlanPtr pruned = pruneColumns(plan, outputs, Narrowing::kNone, context);
    PlanPtr rewritten = withNodeRules(pruned, context);
    if ((plan == pushed && rewritten == pruned) || round == kMaxRounds) return rewritten;
    plan = pushed = pushDownFilters(rewritten, context);
  }
}

// Other shapes for the same work, chosen before the joins are ordered.
PlanPtr reshape(const PlanPtr& normalized, const Columns& outputs, RuleContext& context) {
  if (!context.settings().optionalRules) return normalized;
  PlanPtr plan = fuseSubplans(normalized, context);
  // A fused plan passes on all that it reads.
  if (plan != normalized) plan = tidied(plan, outputs, context);
  const PlanPtr fused = plan;
  if (context.settings().joinOrdering == JoinOrdering::kAutomatic) plan = joinsToSemiJoins(plan, context);
  plan = summarizeEarly(applyRules(plan, kReshapingRules, context), context);
  return plan == fused ? plan : tidied(plan, outputs, context);
}

PlanPtr orderAndLower(PlanPtr plan, const Columns& outputs, RuleContext& context) {
  plan = orderJoins(plan, context);
  if (context.settings().optionalRules) plan = aggregateBeforeJoins(plan, context);
  return pruneColumns(applyRules(plan, kLoweringRules, context), outputs, Narrowing::kEverywhere, context);
}

PlanPtr planFor(const PlanPtr& normalized, const Columns& outputs, RuleContext& context) {
  PlanPtr plan = orderAndLower(reshape(normalized, outputs, context), outputs, context);
  if (context.settings().pushdownFilters) plan = pushDownSubplans(plan, context);
  if (context.settings().optionalRules) plan = shareSubplans(plan, context);
  return pushDownSubfields(plan, context);
}

}  // namespace

PlanPtr reoptimize(const PlanPtr& plan, PlanIds& ids, const OptimizerSettings& settings) {
  RuleContext context(ids, settings);
  const Columns& outputs = plan->outputs();
  return orderAndLower(pruneColumns(plan, outputs, Narrowing::kNone, context), outputs, context);
}

PlanPtr optimize(PlanPtr plan, PlanIds& ids, const OptimizerSettings& settings,
                 std::vector<std::string_view>* firedRules) {
  RuleContext context(ids, settings);
  const Columns outputs = plan->outputs();
  plan = planFor(normalize(std::move(plan), context), outputs, context);
  if (firedRules) *firedRules = context.firedRules();
  return plan;
}

PlanPtr normalizedPlan(PlanPtr plan, PlanIds& ids) {
  const OptimizerSettings defaults;
  RuleContext context(ids, defaults);
  const Columns outputs = plan->outputs();
  return selected(normalize(std::move(plan), context), outputs);
}

PlanPtr optimizeNormalized(const PlanPtr& plan, PlanIds& ids, const OptimizerSettings& settings) {
  RuleContext context(ids, settings);
  return planFor(plan, plan->outputs(), context);
}

std::vector<std::string_view> ruleNames() {
#define RUBATO_STEP_NAME(constant, name) step::constant,
  std::vector<std::string_view> names = {RUBATO_PASS_STEPS(RUBATO_STEP_NAME)};
#undef RUBATO_STEP_NAME
  for (const ExprRule& rule : expressionRules()) names.push_back(rule.name);
  for (const std::span<const Rule> rules :
       {std::span<const Rule>(kNormalizingRules), {kExpandingRules}, {kReshapingRules}, {kLoweringRules}}) {
    for (const Rule& rule : rules) names.push_back(rule.name);
  }
  return names;
}

}  // namespace rubato
