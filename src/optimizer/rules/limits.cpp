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

}  // namespace rubato
