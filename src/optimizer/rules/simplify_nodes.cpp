#include "optimizer/rules.h"

namespace rubato {
namespace {

// Whether merging would compute one of the definitions more than once.
bool repeatsWork(const Project& project, const Substitution& definitions) {
  ColumnSet seen;
  bool repeats = false;
  for (const ExprPtr& expr : project.expressions) {
    forEachColumn(*expr, [&](const Column& column) {
      const auto found = definitions.find(column.id);
      repeats |= found != definitions.end() && !isTrivial(*found->second) && seen.contains(column.id);
      seen.add(column.id);
    });
  }
  return repeats;
}

PlanPtr paddedWithNulls(const PlanPtr& input, const Columns& missing) {
  ProjectBuilder project(input->outputs());
  for (const Column& column : missing) project.define(column, nullLiteral(column.type));
  return std::move(project).over(input);
}

PlanPtr joinWithEmptySide(const PlanPtr& plan, const Join& join) {
  const PlanPtr& left = plan->input(0);
  const PlanPtr& right = plan->input(1);
  if (isEmptyPlan(*left)) {
    if (join.kind == JoinKind::kRightAnti) return right;
    const bool keepsRight = join.kind == JoinKind::kRight || join.kind == JoinKind::kFull;
    return keepsRight ? paddedWithNulls(right, left->outputs()) : emptyPlan(plan->outputs());
  }
  switch (join.kind) {
    case JoinKind::kLeft:
    case JoinKind::kSingle:
    case JoinKind::kFull:
      return paddedWithNulls(left, right->outputs());
    case JoinKind::kAnti:
      return left;
    case JoinKind::kMark: {
      ProjectBuilder project(left->outputs());
      project.define(join.mark, booleanLiteral(false));
      return std::move(project).over(left);
    }
    default:
      return emptyPlan(plan->outputs());
  }
}

PlanPtr withoutEmptyBranches(const PlanPtr& plan, const UnionAll& all) {
  UnionAll rest{all.columns, {}};
  std::vector<PlanPtr> inputs;
  for (size_t i = 0; i < all.sources.size(); ++i) {
    if (isEmptyPlan(*plan->input(i))) continue;
    rest.sources.push_back(all.sources[i]);
    inputs.push_back(plan->input(i));
  }
  if (inputs.empty()) return emptyPlan(all.columns);
  if (inputs.size() > 1) return makePlan(std::move(rest), std::move(inputs));
  ProjectBuilder project;
  for (size_t i = 0; i < all.columns.size(); ++i)
    project.define(all.columns[i], makeColumn(rest.sources[0][i]));
  return std::move(project).over(inputs[0]);
}

}  // namespace

// Project(a + 1, Project(a := x * 2)) => Project(x * 2 + 1)
PlanPtr mergeProjects(const PlanPtr& plan, RuleContext& context) {
  const auto* outer = plan->as<Project>();
  const auto* inner = outer ? plan->input()->as<Project>() : nullptr;
  if (!inner) return nullptr;
  const Substitution definitions = definitionsOf(*inner);
  if (repeatsWork(*outer, definitions)) return nullptr;
  ProjectBuilder merged;
  for (size_t i = 0; i < outer->columns.size(); ++i) {
    const ExprPtr& expr = outer->expressions[i];
    if (!canInline(*expr, definitions)) return nullptr;
    const ExprPtr inlined = substitute(expr, definitions);
    merged.define(outer->columns[i],
                  inlined == expr || isTrivial(*expr) ? inlined : simplify(inlined, context));
  }
  return std::move(merged).over(plan->input()->input());
}

// Removes what can only work on no rows.
PlanPtr propagateEmpty(const PlanPtr& plan, RuleContext&) {
  if (const auto* filter = plan->as<Filter>(); filter && isFalseOrNull(*filter->predicate)) {
    return emptyPlan(plan->outputs());
  }
  if (std::ranges::none_of(plan->inputs(), [](const PlanPtr& input) { return isEmptyPlan(*input); })) {
    return nullptr;
  }
  if (const auto* join = plan->as<Join>()) return joinWithEmptySide(plan, *join);
  if (const auto* all = plan->as<UnionAll>()) return withoutEmptyBranches(plan, *all);
  const auto* aggregate = plan->as<Aggregate>();
  return aggregate && aggregate->keys.empty() ? nullptr : emptyPlan(plan->outputs());
}

}  // namespace rubato
