// The last rewrites, which put tests where the executor runs them fastest.
#include "optimizer/rules.h"

namespace rubato {
namespace {

// Makes columns of the two sides of equalities, computing them below the join where needed.
class KeyMaker {
 public:
  KeyMaker(const Plan& join, PlanIds& ids) : join_(join), ids_(ids), left_(join.input(0)->outputs()) {}

  // Nothing if a hash table cannot test the predicate. `mayRelabel` allows columns of different types.
  std::optional<JoinKey> keyFor(const Expr& predicate, bool mayRelabel) {
    const std::optional<Equality> equality = asEqualityAcross(predicate, left_);
    if (!equality || equality->left->type.isNested() || columnsOf({&equality->right, 1}).empty()) {
      return std::nullopt;
    }
    const auto column = [&](size_t side, const ExprPtr& expr) {
      return columnFor(side, mayRelabel ? withoutRelabeling(expr) : expr);
    };
    return JoinKey{column(0, equality->left), column(1, equality->right), equality->nullsEqual};
  }

  std::vector<PlanPtr> inputs() && {
    std::vector<PlanPtr> inputs = join_.inputs();
    for (size_t side = 0; side < 2; ++side) {
      if (projects_[side]) inputs[side] = std::move(*projects_[side]).over(inputs[side]);
    }
    return inputs;
  }

 private:
  Column columnFor(size_t side, const ExprPtr& expr) {
    if (expr->is(ExprKind::kColumn)) return columnOf(*expr);
    if (!projects_[side]) projects_[side].emplace(join_.input(side)->outputs());
    return projects_[side]->compute(expr, ids_);
  }

  const Plan& join_;
  PlanIds& ids_;
  ColumnSet left_;
  std::optional<ProjectBuilder> projects_[2];
};

// The test of IN is fast as an equality of two columns.
PlanPtr projectMarkTest(const PlanPtr& plan, Join join, PlanIds& ids) {
  const std::optional<Equality> test = asEquality(*join.markTest);
  if (!test || (test->left->is(ExprKind::kColumn) && test->right->is(ExprKind::kColumn))) return nullptr;
  KeyMaker maker(*plan, ids);
  const std::optional<JoinKey> key = maker.keyFor(*join.markTest, false);
  if (!key) return nullptr;
  join.markTest = makeEquality(makeColumn(key->left), makeColumn(key->right), key->nullsEqual);
  return makePlan(std::move(join), std::move(maker).inputs());
}

}  // namespace

PlanPtr extractJoinKeys(const PlanPtr& plan, RuleContext& context) {
  const auto* original = plan->as<Join>();
  if (!original || !original->keys.empty()) return nullptr;
  Join join = *original;
  if (!join.condition) return join.markTest ? projectMarkTest(plan, std::move(join), context.ids()) : nullptr;
  KeyMaker maker(*plan, context.ids());
  Exprs rest;
  for (const ExprPtr& conjunct : conjunctsOf(join.condition)) {
    if (const std::optional<JoinKey> key = maker.keyFor(*conjunct, true)) {
      join.keys.push_back(*key);
    } else {
      rest.push_back(conjunct);
    }
  }
  if (join.keys.empty()) return nullptr;
  join.condition = conditionOf(std::move(rest));
  return makePlan(std::move(join), std::move(maker).inputs());
}

// A reader may run a filter once for many rows, so one that is not deterministic stays out.
PlanPtr filterIntoScan(const PlanPtr& plan, RuleContext& context) {
  const auto* filter = plan->as<Filter>();
  const auto* original = filter ? plan->input()->as<Scan>() : nullptr;
  if (!original || !context.settings().pushdownFilters || !original->table->acceptsFilters()) return nullptr;
  Scan scan = *original;
  Exprs rest;
  for (const ExprPtr& conjunct : conjunctsOf(filter->predicate)) {
    const bool stays = !conjunct->deterministic || (conjunct->canFail && !filter->predicate->deterministic);
    (stays ? rest : scan.filters).push_back(conjunct);
  }
  if (scan.filters.size() == original->filters.size()) return nullptr;
  return filtered(makePlan(std::move(scan)), std::move(rest));
}

}  // namespace rubato
