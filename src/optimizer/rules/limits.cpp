#include "optimizer/properties.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

// How many input rows a Limit can need.
int64_t rowsRead(const Limit& limit) { return addRows(limit.offset, limit.count.value_or(kUnboundedRows)); }

// The plan with a limit on each of its first `count` inputs, or null if they are that short already.
PlanPtr withLimitedInputs(const PlanPtr& plan, size_t count, int64_t rows) {
  std::vector<PlanPtr> inputs = plan->inputs();
  for (PlanPtr& input : std::span(inputs).first(count)) {
    if (maxRows(*input) > rows) input = makePlan(Limit{0, rows}, {input});
  }
  return inputs == plan->inputs() ? nullptr : withInputs(plan, std::move(inputs));
}

// The greatest value of the column that can pass the conjunct.
int64_t upperBound(const Expr& conjunct, const Column& column) {
  if (!conjunct.is(ExprKind::kCompare)) return kUnboundedRows;
  const bool turned = conjunct.arguments[0]->is(ExprKind::kLiteral);
  const Expr& tested = *conjunct.arguments[turned ? 1 : 0];
  const Expr& bound = *conjunct.arguments[turned ? 0 : 1];
  if (!tested.is(ExprKind::kColumn) || tested.column != column.id || !bound.is(ExprKind::kLiteral) ||
      bound.value.isNull()) {
    return kUnboundedRows;
  }
  const int64_t value = std::max<int64_t>(bound.value.asInt64(), 0);
  const Comparison comparison = turned ? mirrored(conjunct.comparison) : conjunct.comparison;
  if (comparison == Comparison::kLess) return value - 1;
  return comparison == Comparison::kLessOrEqual || comparison == Comparison::kEqual ? value : kUnboundedRows;
}

}  // namespace

// A limit of no rows, or one that the input cannot reach.
PlanPtr removeLimit(const PlanPtr& plan, RuleContext&) {
  const auto* limit = plan->as<Limit>();
  if (!limit) return nullptr;
  if (limit->count == 0) return emptyPlan(plan->outputs());
  return limit->offset == 0 && maxRows(*plan->input()) <= rowsRead(*limit) ? plan->input() : nullptr;
}

PlanPtr mergeLimits(const PlanPtr& plan, RuleContext&) {
  const auto* outer = plan->as<Limit>();
  const auto* inner = outer ? plan->input()->as<Limit>() : nullptr;
  if (!inner) return nullptr;
  Limit merged{addRows(inner->offset, outer->offset), outer->count};
  if (inner->count) {
    merged.count =
        std::clamp<int64_t>(*inner->count - outer->offset, 0, outer->count.value_or(kUnboundedRows));
  }
  return makePlan(merged, {plan->input()->input()});
}

// A sort under a limit becomes a top-N. remove_limit then drops the limit, unless it has an offset.
PlanPtr limitIntoSort(const PlanPtr& plan, RuleContext&) {
  const auto* limit = plan->as<Limit>();
  const auto* sort = limit ? plan->input()->as<Sort>() : nullptr;
  if (!sort || sort->limit.value_or(kUnboundedRows) <= rowsRead(*limit)) return nullptr;
  return withInputs(plan, {makePlan(Sort{sort->keys, rowsRead(*limit)}, plan->input()->inputs())});
}

// Moves a limit below a projection, and copies it into the branches of a union and into the side of a
// join whose rows all survive.
PlanPtr pushDownLimit(const PlanPtr& plan, RuleContext&) {
  const auto* limit = plan->as<Limit>();
  if (!limit) return nullptr;
  const PlanPtr& input = plan->input();
  if (input->as<Project>()) return withInputs(input, {withInputs(plan, input->inputs())});
  PlanPtr limited;
  if (input->as<UnionAll>()) {
    limited = withLimitedInputs(input, input->inputs().size(), rowsRead(*limit));
  } else if (const auto* join = input->as<Join>()) {
    if (join->kind == JoinKind::kLeft || join->kind == JoinKind::kSingle || join->kind == JoinKind::kMark) {
      limited = withLimitedInputs(input, 1, rowsRead(*limit));
    }
  }
  return limited ? withInputs(plan, {limited}) : nullptr;
}

// Tells a Window that a filter keeps only the first ranks. Its other calls must not depend on later rows.
PlanPtr limitIntoWindow(const PlanPtr& plan, RuleContext&) {
  const auto* filter = plan->as<Filter>();
  const auto* window = filter ? plan->input()->as<Window>() : nullptr;
  if (!window || window->order.empty() || window->maxRank) return nullptr;
  const Exprs conjuncts = conjunctsOf(filter->predicate);
  int64_t maxRank = kUnboundedRows;
  for (const WindowCall& call : window->calls) {
    if (call.function.kind != WindowKind::kRowNumber && call.function.kind != WindowKind::kRank)
      return nullptr;
    for (const ExprPtr& conjunct : conjuncts) maxRank = std::min(maxRank, upperBound(*conjunct, call.output));
  }
  if (maxRank == kUnboundedRows) return nullptr;
  if (maxRank < 1) return emptyPlan(plan->outputs());
  Window limited = *window;
  limited.maxRank = maxRank;
  return withInputs(plan, {makePlan(std::move(limited), plan->input()->inputs())});
}

}  // namespace rubato
