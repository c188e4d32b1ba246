// Aggregate(a.g, sum(b.x), a JOIN b ON a.k = b.k) => Aggregate(a.g, sum(s), a JOIN Aggregate(b.k, s :=
// sum(b.x), b)) The rows of b in one such group match the same rows of a, so they can be added up first.
#include "optimizer/aggregate_tools.h"
#include "optimizer/estimates.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

// The groups must be this many times fewer than the rows.
constexpr double kMinReduction = 4;
// Estimates within this factor count as alike.
constexpr double kSlack = 2;

class EarlyAggregator {
 public:
  explicit EarlyAggregator(RuleContext& context) : context_(context) {}

  PlanPtr rewrite(const PlanPtr& original) {
    PlanPtr plan = rewriteInputs_(original, [this](const PlanPtr& input) { return rewrite(input); });
    const auto* aggregate = plan->as<Aggregate>();
    const auto* join = aggregate ? plan->input()->as<Join>() : nullptr;
    if (!join ||
        (join->kind != JoinKind::kInner && join->kind != JoinKind::kLeft && join->kind != JoinKind::kRight)) {
      return plan;
    }
    for (const size_t side : {0, 1}) {
      if (const std::optional<Columns> keys = earlyKeys(*aggregate, plan->input(), side)) {
        context_.fired(step::kAggregateBeforeJoin);
        return split(*aggregate, plan->input(), side, *keys);
      }
    }
    return plan;
  }

 private:
  static bool isPadded(const Join& join, size_t side) {
    return join.kind == (side == 1 ? JoinKind::kLeft : JoinKind::kRight);
  }

  static bool canRunEarly(const AggregateCall& call, const ColumnSet& side, bool padded) {
    if (!isDecomposable(call) || call.filter) return false;
    // A padded row must add nothing, and a row that the join drops must raise no error.
    return std::ranges::all_of(call.arguments, [&](const ExprPtr& argument) {
      return side.covers(*argument) && argument->deterministic && !argument->canFail &&
             (!padded || withoutRelabeling(argument)->is(ExprKind::kColumn));
    });
  }

  // The columns to group one side by, if that is possible and pays.
  std::optional<Columns> earlyKeys(const Aggregate& aggregate, const PlanPtr& joinPlan, size_t side) {
    const Join& join = *joinPlan->as<Join>();
    const PlanPtr& input = joinPlan->input(side);
    const ColumnSet own(input->outputs());
    const auto early = [&](const AggregateCall& call) {
      return canRunEarly(call, own, isPadded(join, side));
    };
    if (!std::ranges::all_of(aggregate.calls, early)) return std::nullopt;
    if (join.condition && !join.condition->deterministic) return std::nullopt;

    Columns keys = columnsOf(conjunctsOf(join));
    for (const Column& key : aggregate.keys) addIfAbsent(keys, key);
    std::erase_if(keys, [&](const Column& key) { return !own.contains(key.id); });
    const auto blurs = [](const Column& key) {
      return key.type.isFloating() || !key.type.comparesAsStored();
    };
    if (keys.empty() || std::ranges::any_of(keys, blurs)) return std::nullopt;
    return pays(input, keys, joinPlan, aggregate.keys) ? std::optional(keys) : std::nullopt;
  }

  // Probing is cheaper than grouping. So the join must multiply rows, or else keep them for an
  // aggregation that is no easier than the early one.
  bool pays(const PlanPtr& input, const Columns& earlyKeys, const PlanPtr& join, const Columns& lateKeys) {
    const double rows = estimator_.rows(input);
    const double groups = estimator_.distinctValues(input, earlyKeys);
    const double growth = estimator_.rows(join) / rows;
    if (groups * kMinReduction > rows || growth * kSlack < 1) return false;
    return growth > kSlack || estimator_.distinctValues(join, lateKeys) * kSlack >= groups;
  }

  PlanPtr split(const Aggregate& aggregate, const PlanPtr& joinPlan, size_t side, const Columns& keys) {
    PlanIds& ids = context_.ids();
    Aggregate early{keys, aggregate.calls};
    Aggregate late{aggregate.keys, {}};
    ProjectBuilder results(aggregate.keys);
    for (AggregateCall& call : early.calls) {
      const Column output = std::exchange(call.output, copyOf(call.output, ids));
      ExprPtr partial = makeColumn(call.output);
      // count(*) counts a padded row too.
      if (call.arguments.empty() && isPadded(*joinPlan->as<Join>(), side)) {
        partial = makeCoalesce({partial, countLiteral(1)});
      }
      late.calls.push_back(combining(call, partial, ids));
      results.define(output, resultOrEmpty(call, late.calls.back().output));
    }
    std::vector<PlanPtr> inputs = joinPlan->inputs();
    inputs[side] = makePlan(std::move(early), {inputs[side]});
    return std::move(results).over(makePlan(std::move(late), {withInputs(joinPlan, std::move(inputs))}));
  }

  RuleContext& context_;
  Estimator estimator_{context_.settings()};
  InputRewriter rewriteInputs_;
};

}  // namespace

PlanPtr aggregateBeforeJoins(const PlanPtr& plan, RuleContext& context) {
  return EarlyAggregator(context).rewrite(plan);
}

}  // namespace rubato
