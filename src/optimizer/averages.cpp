#include "optimizer/averages.h"

#include "function/functions.h"
#include "optimizer/aggregate_tools.h"

namespace rubato {
namespace {

// An average never overflows, and neither does a sum of 10^12 decimals of this many digits.
constexpr int32_t kMaxSummedDigits = 26;
constexpr int32_t kIntegerDigits = 10;
constexpr int32_t kBigintDigits = 19;

bool isDivisibleAverage(const AggregateCall& call) {
  if (call.distinct || call.function->kind != AggregateKind::kAvg || !call.arguments[0]->deterministic)
    return false;
  if (call.filter && !call.filter->deterministic) return false;
  const Type& type = call.output.type;
  return type.is(TypeKind::kDouble) || (type.is(TypeKind::kDecimal) && type.precision() <= kMaxSummedDigits);
}

// Integers are added up as decimals, whose sum has more room.
ExprPtr summandOf(const ExprPtr& argument) {
  if (!argument->type.isInteger()) return argument;
  const ExprPtr narrow = withoutRelabeling(argument);
  return makeCast(narrow,
                  Type::decimal(narrow->type.is(TypeKind::kBigint) ? kBigintDigits : kIntegerDigits, 0));
}

ExprPtr quotientOf(const Column& sum, const Column& count, const Type& type) {
  const bool exact = type.is(TypeKind::kDecimal);
  const Type types[] = {exact ? sum.type : type, exact ? Type::decimal(kBigintDigits, 0) : type};
  return makeCast(makeCall(resolveOperator(Operator::kDivide, types), {makeColumn(sum), makeColumn(count)}),
                  type);
}

}  // namespace

bool runsInTwoSteps(const AggregateCall& call) { return isDecomposable(call) || isDivisibleAverage(call); }

PlanPtr withoutAverages(const PlanPtr& plan, PlanIds& ids) {
  const Aggregate& original = *plan->as<Aggregate>();
  if (std::ranges::none_of(original.calls, isDivisibleAverage)) return nullptr;
  Aggregate parts{original.keys, {}};
  ProjectBuilder results(original.keys);
  for (const AggregateCall& call : original.calls) {
    if (!isDivisibleAverage(call)) {
      results.keep(parts.calls.emplace_back(call).output);
      continue;
    }
    const ExprPtr summand = summandOf(call.arguments[0]);
    const auto add = [&](std::string_view name) {
      parts.calls.emplace_back(makeAggregateCall(name, {summand}, ids)).filter = call.filter;
      return parts.calls.back().output;
    };
    const Column sum = add("sum");
    results.define(call.output, quotientOf(sum, add("count"), call.output.type));
  }
  return std::move(results).over(makePlan(std::move(parts), plan->inputs()));
}

}  // namespace rubato
