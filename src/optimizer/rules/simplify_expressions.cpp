#include "expr/evaluator.h"
#include "optimizer/rules.h"
#include "optimizer/rules/operand_order.h"
#include "optimizer/rules/value_tests.h"

namespace rubato {
namespace {

bool isLiteral(const ExprPtr& expr) { return expr->is(ExprKind::kLiteral); }
bool isConnective(const Expr& expr) { return expr.is(ExprKind::kAnd) || expr.is(ExprKind::kOr); }

// An expression that fails stays, to fail only if a row reaches it.
ExprPtr foldConstants(const ExprPtr& expr) {
  if (!expr->deterministic || !std::ranges::all_of(expr->arguments, isLiteral)) return nullptr;
  // The commonest case by far needs no evaluator.
  if (isRelabeling(*expr) && !isNullLiteral(*expr->arguments[0])) {
    const Value& value = expr->arguments[0]->value;
    return makeLiteral(expr->type.isText() ? Value::ofString(expr->type, value.asString())
                                           : Value::ofInteger(expr->type, value.asInt128()));
  }
  try {
    return makeLiteral(evaluateConstant(expr));
  } catch (const Error&) {
    return nullptr;
  }
}

// x + NULL => NULL
ExprPtr propagateNull(const ExprPtr& expr) {
  const bool strict = (expr->is(ExprKind::kCall) && !expr->function->handlesNulls) ||
                      (expr->is(ExprKind::kCompare) && expr->comparison != Comparison::kDistinct);
  const auto isNull = [](const ExprPtr& argument) { return isNullLiteral(*argument); };
  return strict && std::ranges::any_of(expr->arguments, isNull) ? nullLiteral(expr->type) : nullptr;
}

// 1 < x => x > 1, x IN (1) => x = 1, x IS DISTINCT FROM NULL => x IS NOT NULL
ExprPtr normalizeComparison(const ExprPtr& expr) {
  const Exprs& operands = expr->arguments;
  if (expr->is(ExprKind::kIn) && operands.size() == 2) return makeEquality(operands[0], operands[1]);
  if (!expr->is(ExprKind::kCompare)) return nullptr;
  if (isLiteral(operands[0]) && !isLiteral(operands[1])) {
    return makeCompare(mirrored(expr->comparison), operands[1], operands[0]);
  }
  if (expr->comparison == Comparison::kDistinct && isNullLiteral(*operands[1])) {
    return makeNot(makeIsNull(operands[0]));
  }
  return nullptr;
}

// Drops TRUE from AND, FALSE from OR, and repeats from both.
ExprPtr simplifyConnective(const ExprPtr& expr) {
  if (!isConnective(*expr)) return nullptr;
  const bool isAnd = expr->is(ExprKind::kAnd);
  Exprs kept;
  ExprSet seen;
  bool nested = false;
  for (const ExprPtr& argument : expr->arguments) {
    nested |= argument->is(expr->kind);
    if (isLiteral(argument) && !argument->value.isNull()) {
      if (argument->isTrue() != isAnd) return argument;
    } else if (!argument->deterministic || seen.insert(argument).second) {
      kept.push_back(argument);
    }
  }
  if (!nested && kept.size() == expr->arguments.size()) return nullptr;
  return isAnd ? makeAnd(std::move(kept)) : makeOr(std::move(kept));
}

std::optional<Comparison> negated(const Expr& compare) {
  // With a NaN, both x < y and x >= y are false.
  const Type& type = compare.arguments[0]->type;
  const bool ordered = !type.isFloating() && type.comparesAsStored();
  constexpr std::pair<Comparison, Comparison> kOpposites[] = {
      {Comparison::kEqual, Comparison::kNotEqual},
      {Comparison::kLess, Comparison::kGreaterOrEqual},
      {Comparison::kGreater, Comparison::kLessOrEqual}};
  for (const auto& [one, other] : std::span(kOpposites).first(ordered ? 3 : 1)) {
    if (compare.comparison == one) return other;
    if (compare.comparison == other) return one;
  }
  return std::nullopt;
}

// NOT (a < b OR NOT c) => a >= b AND c
ExprPtr pushDownNot(const ExprPtr& expr) {
  if (!expr->is(ExprKind::kNot)) return nullptr;
  const Expr& operand = *expr->arguments[0];
  if (operand.is(ExprKind::kNot)) return operand.arguments[0];
  if (operand.is(ExprKind::kCompare)) {
    const std::optional<Comparison> opposite = negated(operand);
    return opposite ? makeCompare(*opposite, operand.arguments[0], operand.arguments[1]) : nullptr;
  }
  if (!isConnective(operand)) return nullptr;
  Exprs arguments;
  for (const ExprPtr& argument : operand.arguments) arguments.push_back(makeNot(argument));
  return operand.is(ExprKind::kAnd) ? makeOr(std::move(arguments)) : makeAnd(std::move(arguments));
}

// (a AND b) OR (a AND c) => a AND (b OR c), which holds for NULLs too.
ExprPtr factorOr(const ExprPtr& expr) {
  if (!expr->is(ExprKind::kOr)) return nullptr;
  Exprs common = conjunctsOf(expr->arguments[0]);
  for (const ExprPtr& branch : expr->arguments) {
    const Exprs conjuncts = conjunctsOf(branch);
    const ExprSet present(conjuncts.begin(), conjuncts.end());
    std::erase_if(common, [&](const ExprPtr& one) { return !one->deterministic || !present.contains(one); });
    if (common.empty()) return nullptr;
  }
  const ExprSet factored(common.begin(), common.end());
  Exprs branches;
  for (const ExprPtr& branch : expr->arguments) {
    Exprs rest = conjunctsOf(branch);
    std::erase_if(rest, [&](const ExprPtr& one) { return factored.contains(one); });
    branches.push_back(makeAnd(std::move(rest)));
  }
  common.push_back(makeOr(std::move(branches)));
  return makeAnd(std::move(common));
}

bool comparesWithList(const Expr& test) {
  if (!test.is(ExprKind::kIn) && !(test.is(ExprKind::kCompare) && test.comparison == Comparison::kEqual)) {
    return false;
  }
  const Expr& value = *test.arguments[0];
  return value.deterministic && value.type.comparesAsStored() &&
         std::all_of(test.arguments.begin() + 1, test.arguments.end(), [&](const ExprPtr& item) {
           return isLiteral(item) && (item->type == value.type || asListItem(item->value, value.type));
         });
}

// x = 1 OR x IN (2, 3) => x IN (1, 2, 3)
ExprPtr orToIn(const ExprPtr& expr) {
  if (!expr->is(ExprKind::kOr)) return nullptr;
  std::vector<Exprs> lists;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> listOf;
  Exprs branches;
  for (const ExprPtr& branch : expr->arguments) {
    if (!comparesWithList(*branch)) {
      branches.push_back(branch);
      continue;
    }
    const auto [entry, added] = listOf.try_emplace(branch->arguments[0], lists.size());
    if (added) lists.push_back({branch->arguments[0]});
    Exprs& list = lists[entry->second];
    for (const ExprPtr& item : std::span(branch->arguments).subspan(1)) {
      const Type& type = list[0]->type;
      list.push_back(item->type == type ? item : asListItem(item->value, type));
    }
  }
  if (lists.size() + branches.size() == expr->arguments.size()) return nullptr;
  for (Exprs& list : lists) branches.push_back(makeIn(std::move(list)));
  return makeOr(std::move(branches));
}

// Drops the branches that cannot be reached.
ExprPtr simplifyCase(const ExprPtr& expr) {
  if (!expr->is(ExprKind::kCase)) return nullptr;
  const Exprs& arguments = expr->arguments;
  Exprs kept;
  size_t next = 0;
  for (; next + 1 < arguments.size() && !arguments[next]->isTrue(); next += 2) {
    if (!isLiteral(arguments[next])) kept.insert(kept.end(), {arguments[next], arguments[next + 1]});
  }
  kept.push_back(arguments[std::min(next + 1, arguments.size() - 1)]);
  if (kept.size() == arguments.size()) return nullptr;
  return kept.size() == 1 ? kept[0] : makeCase(std::move(kept));
}

// Drops NULLs, repeats, and whatever follows a value, and takes in the arguments of a COALESCE among its own.
ExprPtr simplifyCoalesce(const ExprPtr& expr) {
  if (!expr->is(ExprKind::kCoalesce)) return nullptr;
  Exprs kept;
  ExprSet seen;
  for (const ExprPtr& argument : expr->arguments) {
    if (isNullLiteral(*argument) || (argument->deterministic && !seen.insert(argument).second)) continue;
    if (argument->is(ExprKind::kCoalesce)) {
      append(kept, argument->arguments);
    } else {
      kept.push_back(argument);
    }
    if (isLiteral(kept.back())) break;
  }
  if (kept.empty() || kept == expr->arguments) return nullptr;
  return kept.size() == 1 ? kept[0] : makeCoalesce(std::move(kept));
}

constexpr ExprRule kExpressionRules[] = {
    {"fold_constants", foldConstants},
    {"propagate_null", propagateNull},
    {"normalize_comparison", normalizeComparison},
    {"unwrap_cast", unwrapCast},
    {"simplify_connective", simplifyConnective},
    {"push_down_not", pushDownNot},
    {"factor_or", factorOr},
    {"or_to_in", orToIn},
    {kMergeRanges, mergeRanges},
    {"simplify_case", simplifyCase},
    {"simplify_coalesce", simplifyCoalesce},
};

class Simplifier {
 public:
  explicit Simplifier(RuleContext& context) : context_(context) {}

  ExprPtr rewrite(const ExprPtr& expr) {
    if (isTrivial(*expr)) return expr;
    // BETWEEN and NULLIF mention one operand twice, and a rule's result is mostly finished parts.
    if (const auto found = results_.find(expr); found != results_.end()) return found->second;
    Exprs arguments = expr->arguments;
    for (ExprPtr& argument : arguments) argument = rewrite(argument);
    ExprPtr result = applyFirstRule(withArguments(expr, std::move(arguments)));
    results_.emplace(expr, result);
    if (result != expr) results_.emplace(result, result);
    return result;
  }

 private:
  ExprPtr applyFirstRule(const ExprPtr& expr) {
    for (const ExprRule& rule : kExpressionRules) {
      if (const ExprPtr result = rule.apply(expr)) {
        context_.fired(rule.name);
        return rewrite(result);
      }
    }
    const ExprPtr ordered = orderOperands(expr, context_.ids());
    if (!ordered) return expr;
    context_.fired(step::kOrderOperands);
    return rewrite(ordered);
  }

  RuleContext& context_;
  std::unordered_map<ExprPtr, ExprPtr> results_;
};

PlanPtr simplifyPlan(const PlanPtr& plan, Simplifier& simplifier, InputRewriter& rewriteInputs) {
  return rewriteExpressions(
      rewriteInputs(plan,
                    [&](const PlanPtr& input) { return simplifyPlan(input, simplifier, rewriteInputs); }),
      [&](const ExprPtr& expr) { return simplifier.rewrite(expr); });
}

}  // namespace

// x > 100 AND x > 50 => x > 100, x IN (1, 2, 3) AND x <> 2 => x IN (1, 3), x < 5 OR x = 5 => x <= 5
ExprPtr mergeRanges(const ExprPtr& expr) {
  if (!isConnective(*expr)) return nullptr;
  Exprs terms = expr->arguments;
  if (mergeValueTests(terms, expr->kind) != TestMerge::kShortened) return nullptr;
  return withArguments(expr, std::move(terms));
}

std::span<const ExprRule> expressionRules() { return kExpressionRules; }

ExprPtr simplify(const ExprPtr& expr, RuleContext& context) { return Simplifier(context).rewrite(expr); }

PlanPtr simplifyExpressions(const PlanPtr& plan, RuleContext& context) {
  Simplifier simplifier(context);
  InputRewriter rewriteInputs;
  return simplifyPlan(plan, simplifier, rewriteInputs);
}

}  // namespace rubato
