// Where a row passes only if all conjuncts are true, NULL is as good as FALSE, and more can be simplified.
#include "optimizer/rules.h"
#include "optimizer/rules/operand_order.h"
#include "optimizer/rules/value_tests.h"

namespace rubato {
namespace {

bool isNullTest(const Expr& conjunct) { return conjunct.is(ExprKind::kIsNull); }

bool isNotNullTest(const Expr& conjunct) {
  return conjunct.is(ExprKind::kNot) && isNullTest(*conjunct.arguments[0]);
}

// x IS NULL AND x > y
bool wantsAndRejectsNull(const Exprs& conjuncts) {
  const auto wantsNull = [](const ExprPtr& one) {
    return isNullTest(*one) && one->arguments[0]->is(ExprKind::kColumn);
  };
  if (std::ranges::none_of(conjuncts, wantsNull)) return false;
  ColumnSet rejected;
  for (const ExprPtr& conjunct : conjuncts) addNullRejectedColumns(*conjunct, rejected);
  return std::ranges::any_of(conjuncts,
                             [&](const ExprPtr& one) { return wantsNull(one) && rejected.covers(*one); });
}

// Drops `a OR b` beside `a`, and `x IS NOT NULL` beside `x > 1` unless it may guard another conjunct.
bool dropImplied(Exprs& conjuncts) {
  const auto mayBeImplied = [](const ExprPtr& one) { return one->is(ExprKind::kOr) || isNotNullTest(*one); };
  if (std::ranges::none_of(conjuncts, mayBeImplied)) return false;
  const bool guards = std::ranges::any_of(conjuncts, &Expr::canFail);
  ExprSet known;
  for (const ExprPtr& conjunct : conjuncts) {
    if (conjunct->deterministic) known.insert(conjunct);
  }
  ExprSet tested;
  for (const ExprPtr& conjunct : conjuncts) {
    if (const ExprPtr* operand = guards ? nullptr : testedOperand(*conjunct)) tested.insert(*operand);
  }
  const auto holds = [&](const ExprPtr& branch) {
    return std::ranges::all_of(conjunctsOf(branch), [&](const ExprPtr& one) { return known.contains(one); });
  };
  const auto implied = [&](const ExprPtr& one) {
    if (isNotNullTest(*one)) return tested.contains(one->arguments[0]->arguments[0]);
    return one->is(ExprKind::kOr) && std::ranges::any_of(one->arguments, holds);
  };
  return std::erase_if(conjuncts, implied) > 0;
}

}  // namespace

Exprs simplifyConjuncts(Exprs conjuncts, RuleContext& context) {
  if (conjuncts.size() < 2) return conjuncts;
  orderTerms(conjuncts, context.ids());
  const TestMerge merge = mergeValueTests(conjuncts, ExprKind::kAnd);
  if (merge == TestMerge::kNeverTrue || wantsAndRejectsNull(conjuncts)) {
    context.fired(step::kFindContradiction);
    return {booleanLiteral(false)};
  }
  if (merge == TestMerge::kShortened) {
    context.fired(kMergeRanges);
    conjuncts = conjunctsOf(simplify(makeAnd(std::move(conjuncts)), context));
  }
  if (dropImplied(conjuncts)) context.fired(step::kDropImplied);
  return conjuncts;
}

}  // namespace rubato
