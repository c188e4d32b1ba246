#include "binder/prerequisites.h"

#include <algorithm>
#include <unordered_set>

#include "expr/lambda.h"

namespace rubato::binder {
namespace {

// The binder puts outer columns only into expressions, never into keys.
class UsedColumns {
 public:
  void add(const ExprPtr& expr) {
    if (expr) forEachColumn(*expr, [&](const Column& column) { ids_.insert(column.id); });
  }

  void add(const Plan& plan) {
    if (const auto* filter = plan.as<Filter>()) {
      add(filter->predicate);
    } else if (const auto* project = plan.as<Project>()) {
      addAll(project->expressions);
    } else if (const auto* expand = plan.as<Expand>()) {
      for (const auto& projection : expand->projections) addAll(projection);
    } else if (const auto* unnest = plan.as<Unnest>()) {
      addAll(unnest->collections);
    } else if (const auto* join = plan.as<Join>()) {
      add(join->condition);
      add(join->markTest);
    } else if (const auto* aggregate = plan.as<Aggregate>()) {
      for (const AggregateCall& call : aggregate->calls) {
        addAll(call.arguments);
        add(call.filter);
      }
    } else if (const auto* window = plan.as<Window>()) {
      for (const WindowCall& call : window->calls) {
        addAll(call.arguments);
        addAll({call.filter, call.frame.start.offset, call.frame.end.offset});
      }
    }
    for (const PlanPtr& input : plan.inputs()) add(*input);
  }

  bool includeOutputOf(const Plan& source) const {
    return std::ranges::any_of(source.outputs(),
                               [&](const Column& column) { return ids_.contains(column.id); });
  }

 private:
  void addAll(const std::vector<ExprPtr>& expressions) {
    for (const ExprPtr& expr : expressions) add(expr);
  }

  std::unordered_set<ColumnId> ids_;
};

}  // namespace

bool usesOutputs(const Plan& plan, const Plan& source) {
  UsedColumns used;
  used.add(plan);
  return used.includeOutputOf(source);
}

void Prerequisites::addSubquery(Join join, PlanPtr subquery, SourcePosition position) {
  steps_.push_back({.join = std::move(join), .subquery = std::move(subquery), .position = position});
}

void Prerequisites::addValue(Column column, ExprPtr value, SourcePosition position) {
  steps_.push_back({.column = std::move(column), .value = std::move(value), .position = position});
}

PlanPtr Prerequisites::attach(Binding& binding, PlanPtr input) const {
  for (const Step& step : steps_) input = step.attach(binding, std::move(input));
  return input;
}

void Prerequisites::attachToSides(Binding& binding, PlanPtr& left, PlanPtr& right) const {
  for (const Step& step : steps_) {
    const bool usesRight = step.uses(*right);
    if (usesRight && step.uses(*left)) {
      failAt(step.position, ErrorCode::kNotSupported,
             "In the condition of an outer join, a {} that uses both sides is not supported",
             step.subquery ? "subquery" : "random operand");
    }
    PlanPtr& side = usesRight ? right : left;
    side = step.attach(binding, side);
  }
}

ExprPtr Prerequisites::attachWithin(ExprPtr body) const {
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step)
    body = makeLet(step->column, step->value, std::move(body));
  return body;
}

bool Prerequisites::Step::uses(const Plan& input) const {
  UsedColumns used;
  if (subquery) used.add(*subquery);
  used.add(join.markTest);
  used.add(value);
  return used.includeOutputOf(input);
}

PlanPtr Prerequisites::Step::attach(Binding& binding, PlanPtr input) const {
  if (subquery) {
    Join attached = join;
    attached.correlated = usesOutputs(*subquery, *input);
    return binding.plan(std::move(attached), {std::move(input), subquery});
  }
  Project project{input->outputs()};
  for (const Column& kept : project.columns) project.expressions.push_back(makeColumn(kept));
  project.columns.push_back(column);
  project.expressions.push_back(value);
  return binding.plan(std::move(project), {std::move(input)});
}

}  // namespace rubato::binder
