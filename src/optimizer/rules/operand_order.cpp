#include "optimizer/rules/operand_order.h"

#include <compare>

#include "function/functions.h"

namespace rubato {
namespace {

// What cannot fail comes first, as it is mostly the cheaper.
int rankOf(const Expr& expr) {
  if (expr.is(ExprKind::kColumn)) return 0;
  if (expr.is(ExprKind::kLiteral)) return 3;
  return expr.canFail ? 2 : 1;
}

// Lower bounds come before upper ones, as in BETWEEN.
int rankOf(Comparison comparison) { return static_cast<int>(mirrored(comparison)); }

std::weak_ordering compareLiterals(const Expr& a, const Expr& b) {
  if (a.type.kind() != b.type.kind()) return a.type.kind() <=> b.type.kind();
  if (a.type.physical() != b.type.physical()) return a.type.physical() <=> b.type.physical();
  const int order = a.type.comparesAsStored() ? a.value.compare(b.value) : 0;
  return order != 0 ? order <=> 0 : a.hash <=> b.hash;
}

std::weak_ordering compareOperations(const Expr& a, const Expr& b) {
  const auto key = [](const Expr& expr) {
    return std::tuple(expr.kind, rankOf(expr.comparison),
                      expr.function ? std::string_view(expr.function->name) : std::string_view(),
                      expr.type.kind(), expr.type.precision(), expr.type.scale(),
                      expr.lambdas.empty() ? 0 : expr.lambdas[0].body->hash);
  };
  return key(a) <=> key(b);
}

// The first operand decides before the operation does, which keeps the tests of one column together.
std::weak_ordering compareExprs(const Expr& a, const Expr& b, const PlanIds& ids) {
  if (sameExpr(a, b)) return std::weak_ordering::equivalent;
  if (rankOf(a) != rankOf(b)) return rankOf(a) <=> rankOf(b);
  if (a.is(ExprKind::kLiteral)) return compareLiterals(a, b);
  if (a.is(ExprKind::kColumn)) {
    return std::tie(ids.nameOf(a.column), a.column) <=> std::tie(ids.nameOf(b.column), b.column);
  }
  const auto compareArguments = [&](size_t first, size_t most) {
    const auto part = [&](const Exprs& all) {
      const size_t begin = std::min(first, all.size());
      return std::span(all).subspan(begin, std::min(most, all.size() - begin));
    };
    const std::span<const ExprPtr> left = part(a.arguments);
    const std::span<const ExprPtr> right = part(b.arguments);
    return std::lexicographical_compare_three_way(
        left.begin(), left.end(), right.begin(), right.end(),
        [&](const ExprPtr& x, const ExprPtr& y) { return compareExprs(*x, *y, ids); });
  };
  if (const auto order = compareArguments(0, 1); std::is_neq(order)) return order;
  if (const auto order = compareOperations(a, b); std::is_neq(order)) return order;
  return compareArguments(1, SIZE_MAX);
}

bool commutes(const Expr& expr) {
  return (expr.isOperator(Operator::kAdd) || expr.isOperator(Operator::kMultiply)) && expr.type.isNumeric();
}

ExprPtr swapped(const Expr& expr) {
  const ExprPtr& left = expr.arguments[1];
  const ExprPtr& right = expr.arguments[0];
  if (expr.is(ExprKind::kCompare)) return makeCompare(mirrored(expr.comparison), left, right);
  if (left->type == right->type) return makeCall(expr.function, {left, right});
  // Decimals keep their own precisions and scales.
  const Type types[] = {left->type, right->type};
  return makeCall(resolveOperator(expr.function->op, types), {left, right});
}

}  // namespace

bool orderTerms(Exprs& terms, const PlanIds& ids) {
  const auto before = [&](const ExprPtr& a, const ExprPtr& b) {
    return std::is_lt(compareExprs(*a, *b, ids));
  };
  const auto misplaced = [&](const ExprPtr& a, const ExprPtr& b) { return !before(a, b); };
  if (!std::ranges::all_of(terms, &Expr::deterministic)) return false;
  if (std::ranges::adjacent_find(terms, misplaced) == terms.end()) return false;
  const Exprs original = terms;
  std::stable_sort(terms.begin(), terms.end(), before);
  terms.erase(std::unique(terms.begin(), terms.end(), ExprEqual()), terms.end());
  return terms != original;
}

// The order of terms decides no error: one counts only for a row that no other term settles.
ExprPtr orderOperands(const ExprPtr& expr, const PlanIds& ids) {
  if (!expr->deterministic) return nullptr;
  if (expr->is(ExprKind::kCompare) || commutes(*expr)) {
    // Two literals are still here because they fail, with a message that shows them.
    if (expr->arguments[0]->is(ExprKind::kLiteral) && expr->arguments[1]->is(ExprKind::kLiteral))
      return nullptr;
    return std::is_gt(compareExprs(*expr->arguments[0], *expr->arguments[1], ids)) ? swapped(*expr) : nullptr;
  }
  const bool isList = expr->is(ExprKind::kIn);
  if (!isList && !expr->is(ExprKind::kAnd) && !expr->is(ExprKind::kOr)) return nullptr;
  Exprs terms(expr->arguments.begin() + (isList ? 1 : 0), expr->arguments.end());
  if (!orderTerms(terms, ids)) return nullptr;
  if (isList) terms.insert(terms.begin(), expr->arguments[0]);
  return withArguments(expr, std::move(terms));
}

}  // namespace rubato
