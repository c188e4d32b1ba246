#include "optimizer/properties.h"

#include "optimizer/plan_tools.h"

namespace rubato {
namespace {

// A proof is sought this far down only, which keeps the work on deep plans linear.
constexpr int kMaxDepth = 12;

// Whether each output row is a different row of the first input, with perhaps other columns.
bool neverRepeatsRows(const Plan& plan) {
  if (const auto* join = plan.as<Join>()) {
    return join->kind == JoinKind::kSemi || join->kind == JoinKind::kAnti || join->kind == JoinKind::kMark ||
           join->kind == JoinKind::kSingle;
  }
  return plan.as<Filter>() || plan.as<Project>() || plan.as<Sort>() || plan.as<Limit>() || plan.as<Window>();
}

int64_t maxRows(const Plan& plan, int depth) {
  if (depth > kMaxDepth) return kUnboundedRows;
  if (const auto* values = plan.as<Values>()) return std::ssize(values->rows);
  if (const auto* aggregate = plan.as<Aggregate>()) {
    return aggregate->keys.empty() ? 1 : maxRows(*plan.input(), depth + 1);
  }
  if (plan.as<UnionAll>()) {
    int64_t rows = 0;
    for (const PlanPtr& input : plan.inputs()) rows = addRows(rows, maxRows(*input, depth + 1));
    return rows;
  }
  if (!neverRepeatsRows(plan)) return kUnboundedRows;
  std::optional<int64_t> bound;
  if (const auto* limit = plan.as<Limit>()) bound = limit->count;
  if (const auto* sort = plan.as<Sort>()) bound = sort->limit;
  return std::min(bound.value_or(kUnboundedRows), maxRows(*plan.input(), depth + 1));
}

// Whether a Filter over a Window keeps at most the first row of each partition.
bool keepsFirstOfPartition(const Filter& filter, const Window& window) {
  const Exprs conjuncts = conjunctsOf(filter.predicate);
  return std::ranges::any_of(window.calls, [&](const WindowCall& call) {
    if (call.function.kind != WindowKind::kRowNumber) return false;
    const ExprPtr first = makeCompare(Comparison::kLessOrEqual, makeColumn(call.output), countLiteral(1));
    return std::ranges::any_of(conjuncts,
                               [&](const ExprPtr& conjunct) { return sameExpr(*conjunct, *first); });
  });
}

bool isUniqueOn(const Plan& plan, ColumnSet columns, int depth) {
  if (depth > kMaxDepth) return false;
  if (const auto* aggregate = plan.as<Aggregate>()) return columns.containsAll(aggregate->keys);
  if (const auto* filter = plan.as<Filter>()) {
    const auto* window = plan.input()->as<Window>();
    if (window && keepsFirstOfPartition(*filter, *window) && columns.containsAll(window->partition))
      return true;
  }
  if (const auto* project = plan.as<Project>()) {
    for (size_t i = 0; i < project->columns.size(); ++i) {
      const ExprPtr source = withoutRelabeling(project->expressions[i]);
      if (columns.contains(project->columns[i].id) && source->is(ExprKind::kColumn)) {
        columns.add(source->column);
      }
    }
  }
  return neverRepeatsRows(plan) && isUniqueOn(*plan.input(), std::move(columns), depth + 1);
}

}  // namespace

int64_t addRows(int64_t a, int64_t b) { return a > kUnboundedRows - b ? kUnboundedRows : a + b; }

int64_t maxRows(const Plan& plan) { return maxRows(plan, 0); }

bool hasExactlyOneRow(const Plan& plan) {
  if (const auto* values = plan.as<Values>()) return values->rows.size() == 1;
  if (const auto* aggregate = plan.as<Aggregate>()) return aggregate->keys.empty();
  return plan.as<Project>() && hasExactlyOneRow(*plan.input());
}

bool isUniqueOn(const Plan& plan, const ColumnSet& columns) {
  return maxRows(plan) <= 1 || isUniqueOn(plan, columns, 0);
}

bool matchesAtMostOnce(const Plan& join) {
  const ColumnSet right(join.input(1)->outputs());
  ColumnSet fixed;
  for (const ExprPtr& conjunct : conjunctsOf(*join.as<Join>())) {
    const std::optional<Equality> equality = asEqualityAcross(*conjunct, right);
    if (!equality) continue;
    const ExprPtr key = withoutRelabeling(equality->left);
    if (key->is(ExprKind::kColumn)) fixed.add(key->column);
  }
  return isUniqueOn(*join.input(1), fixed);
}

}  // namespace rubato
