#include "optimizer/aggregate_tools.h"
#include "optimizer/properties.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

PlanPtr withKind(const PlanPtr& plan, JoinKind kind) {
  Join join = *plan->as<Join>();
  join.kind = kind;
  return makePlan(std::move(join), plan->inputs());
}

bool matchesEveryPair(const Join& join) {
  return join.keys.empty() && (!join.condition || join.condition->isTrue());
}

bool onlyTestsForMatch(const Join& join) {
  return join.kind == JoinKind::kSemi || join.kind == JoinKind::kAnti || join.kind == JoinKind::kMark;
}

// The rows whose existence decides whether the plan has any.
PlanPtr withoutShaping(PlanPtr plan) {
  for (;; plan = plan->input()) {
    const auto* limit = plan->as<Limit>();
    const auto* sort = plan->as<Sort>();
    const auto* aggregate = plan->as<Aggregate>();
    const bool keepsARow = plan->as<Project>() || (sort && sort->limit != 0) ||
                           (limit && limit->offset == 0 && limit->count.value_or(0) != 0) ||
                           (aggregate && !aggregate->keys.empty());
    if (!keepsARow) return plan;
  }
}

}  // namespace

// Leaves the other rules half as many kinds to know. The join order picks the side to build.
PlanPtr rightJoinToLeft(const PlanPtr& plan, RuleContext&) {
  const auto* join = plan->as<Join>();
  if (!join || join->kind != JoinKind::kRight) return nullptr;
  return joined(JoinKind::kLeft, plan->input(1), plan->input(0), conjunctsOf(*join));
}

// A scalar subquery that cannot have a second row needs no check.
PlanPtr singleJoinToLeft(const PlanPtr& plan, RuleContext&) {
  const auto* join = plan->as<Join>();
  if (!join || join->kind != JoinKind::kSingle || !matchesAtMostOnce(*plan)) return nullptr;
  return withKind(plan, JoinKind::kLeft);
}

PlanPtr oneRowJoinToInner(const PlanPtr& plan, RuleContext&) {
  const auto* join = plan->as<Join>();
  if (!join || join->kind != JoinKind::kLeft || !matchesEveryPair(*join)) return nullptr;
  return hasExactlyOneRow(*plan->input(1)) ? withKind(plan, JoinKind::kInner) : nullptr;
}

// EXISTS cares for neither order, grouping nor limits, and without correlation one row answers it.
PlanPtr simplifyExists(const PlanPtr& plan, RuleContext&) {
  const auto* join = plan->as<Join>();
  if (!join || !onlyTestsForMatch(*join) || !matchesEveryPair(*join) || join->markTest) return nullptr;
  const PlanPtr& right = plan->input(1);
  if (join->correlated) {
    const PlanPtr rows = withoutShaping(right);
    return rows == right ? nullptr : withInputs(plan, {plan->input(0), rows});
  }
  return maxRows(*right) <= 1 ? nullptr : withInputs(plan, {plan->input(0), makePlan(Limit{0, 1}, {right})});
}

// x < ANY (ys) is decided by the extremes of ys and by whether one is NULL, which saves comparing all pairs.
PlanPtr quantifiedToExtremes(const PlanPtr& plan, RuleContext& context) {
  const auto* join = plan->as<Join>();
  if (!join || !join->markTest || !matchesEveryPair(*join)) return nullptr;
  const Expr& test = *join->markTest;
  if (!test.is(ExprKind::kCompare) || !test.deterministic || test.comparison == Comparison::kEqual ||
      test.comparison == Comparison::kDistinct) {
    return nullptr;
  }
  const ColumnSet right(plan->input(1)->outputs());
  const size_t inner = right.touches(*test.arguments[0]) ? 0 : 1;
  const ExprPtr& value = test.arguments[inner];
  if (!right.covers(*value) || right.touches(*test.arguments[1 - inner])) return nullptr;
  // NaN has no place in the order.
  if (value->type.isFloating() || !value->type.comparesAsStored() || value->type.is(TypeKind::kUnknown))
    return nullptr;

  PlanIds& ids = context.ids();
  const std::vector<AggregateCall> calls = {
      makeAggregateCall("min", {value}, ids), makeAggregateCall("max", {value}, ids),
      makeAggregateCall("count", {value}, ids), makeAggregateCall("count", {}, ids)};
  const auto result = [&](size_t call) { return makeColumn(calls[call].output); };
  const auto testAgainst = [&](ExprPtr extreme) {
    Exprs operands = test.arguments;
    operands[inner] = std::move(extreme);
    return withArguments(join->markTest, std::move(operands));
  };
  const ExprPtr hasNull = makeCompare(Comparison::kLess, result(2), result(3));
  // As in Trino, even NULL differs from one of two different values.
  const ExprPtr byOtherExtreme = test.comparison == Comparison::kNotEqual
                                     ? makeCompare(Comparison::kNotEqual, result(0), result(1))
                                     : testAgainst(result(1));
  const ExprPtr any =
      makeOr({testAgainst(result(0)), byOtherExtreme, makeAnd({hasNull, nullLiteral(Type::boolean())})});
  ProjectBuilder project(plan->input(0)->outputs());
  project.define(join->mark, makeAnd({makeCompare(Comparison::kGreater, result(3), countLiteral(0)), any}));
  return std::move(project).over(
      makePlan(Join{.correlated = join->correlated},
               {plan->input(0), makePlan(Aggregate{{}, calls}, {plan->input(1)})}));
}

}  // namespace rubato
