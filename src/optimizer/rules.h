#pragma once

#include "optimizer/rule.h"

// Every rewrite. Each is described where it is defined; optimizer.cpp gives their order.
namespace rubato {

// ---- Expressions ----

// Rewrites one expression whose arguments have been rewritten, or returns null.
struct ExprRule {
  std::string_view name;
  ExprPtr (*apply)(const ExprPtr& expr);
};
std::span<const ExprRule> expressionRules();
ExprPtr unwrapCast(const ExprPtr& expr);
ExprPtr mergeRanges(const ExprPtr& expr);
ExprPtr simplify(const ExprPtr& expr, RuleContext& context);
// The conjuncts of a filter or join in canonical order, without those that others imply. One FALSE if they
// contradict each other.
Exprs simplifyConjuncts(Exprs conjuncts, RuleContext& context);

// ---- One node at a time: see Rule ----

PlanPtr mergeProjects(const PlanPtr& plan, RuleContext& context);
PlanPtr propagateEmpty(const PlanPtr& plan, RuleContext& context);

PlanPtr removeLimit(const PlanPtr& plan, RuleContext& context);
PlanPtr mergeLimits(const PlanPtr& plan, RuleContext& context);
PlanPtr limitIntoSort(const PlanPtr& plan, RuleContext& context);
PlanPtr pushDownLimit(const PlanPtr& plan, RuleContext& context);
PlanPtr pushDownTopN(const PlanPtr& plan, RuleContext& context);
PlanPtr limitIntoWindow(const PlanPtr& plan, RuleContext& context);

PlanPtr rightJoinToLeft(const PlanPtr& plan, RuleContext& context);
PlanPtr singleJoinToLeft(const PlanPtr& plan, RuleContext& context);
PlanPtr oneRowJoinToInner(const PlanPtr& plan, RuleContext& context);
PlanPtr simplifyExists(const PlanPtr& plan, RuleContext& context);
PlanPtr quantifiedToExtremes(const PlanPtr& plan, RuleContext& context);

PlanPtr removeDistinct(const PlanPtr& plan, RuleContext& context);
PlanPtr removeDependentKeys(const PlanPtr& plan, RuleContext& context);
PlanPtr splitDistinctCalls(const PlanPtr& plan, RuleContext& context);
PlanPtr rollUpFromFinest(const PlanPtr& plan, RuleContext& context);

PlanPtr extractJoinKeys(const PlanPtr& plan, RuleContext& context);
PlanPtr filterIntoScan(const PlanPtr& plan, RuleContext& context);

// ---- Whole plans ----

PlanPtr simplifyExpressions(const PlanPtr& plan, RuleContext& context);
PlanPtr pushDownFilters(const PlanPtr& plan, RuleContext& context);
PlanPtr decorrelate(const PlanPtr& plan, RuleContext& context);
PlanPtr joinsToSemiJoins(const PlanPtr& plan, RuleContext& context);
PlanPtr fuseSubplans(const PlanPtr& plan, RuleContext& context);
PlanPtr summarizeEarly(const PlanPtr& plan, RuleContext& context);
PlanPtr shareSubplans(const PlanPtr& plan, RuleContext& context);
PlanPtr pushDownSubplans(const PlanPtr& plan, RuleContext& context);
PlanPtr pushDownSubfields(const PlanPtr& plan, RuleContext& context);
PlanPtr orderJoins(const PlanPtr& plan, RuleContext& context);
PlanPtr aggregateBeforeJoins(const PlanPtr& plan, RuleContext& context);

// Drops what is computed or read and never used. The result has exactly the given columns.
enum class Narrowing : uint8_t {
  kNone,       // leaves no Project that only drops columns, to keep trees of joins in one piece
  kEverywhere  // drops each column right after its last use
};
PlanPtr pruneColumns(const PlanPtr& plan, const Columns& wanted, Narrowing narrowing, RuleContext& context);

// What those passes report to RuleContext::fired.
#define RUBATO_PASS_STEPS(X)                       \
  X(kPushDownFilter, "push_down_filter")           \
  X(kInferPredicates, "infer_predicates")          \
  X(kPushDownSubfields, "push_down_subfields")     \
  X(kDeriveFromOr, "derive_from_or")               \
  X(kOuterJoinToInner, "outer_join_to_inner")      \
  X(kLeftJoinToAnti, "left_join_to_anti")          \
  X(kMarkJoinToSemi, "mark_join_to_semi")          \
  X(kOrderOperands, "order_operands")              \
  X(kDropImplied, "drop_implied")                  \
  X(kFindContradiction, "find_contradiction")      \
  X(kPruneGroupingSets, "prune_grouping_sets")     \
  X(kJoinToSemi, "join_to_semi")                   \
  X(kFuseSubplans, "fuse_subplans")                \
  X(kAggregateBelowUnion, "aggregate_below_union") \
  X(kExistsByExtremes, "exists_by_extremes")       \
  X(kDecorrelateDirectly, "decorrelate_directly")  \
  X(kDecorrelateByDomain, "decorrelate_by_domain") \
  X(kPruneColumns, "prune_columns")                \
  X(kRemoveUnusedJoin, "remove_unused_join")       \
  X(kPushDownSubplan, "push_down_subplan")         \
  X(kShareSubplan, "share_subplan")                \
  X(kOrderJoinsExactly, "order_joins_exactly")     \
  X(kOrderJoinsGreedily, "order_joins_greedily")   \
  X(kBuildPreservedSide, "build_preserved_side")   \
  X(kAggregateBeforeJoin, "aggregate_before_join")

namespace step {
#define RUBATO_DECLARE_STEP(constant, name) inline constexpr std::string_view constant = name;
RUBATO_PASS_STEPS(RUBATO_DECLARE_STEP)
#undef RUBATO_DECLARE_STEP
}  // namespace step

}  // namespace rubato
