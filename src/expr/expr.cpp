#include "expr/expr.h"

#include <algorithm>
#include <unordered_map>

#include "function/functions.h"

namespace rubato {
namespace {

size_t mix(size_t hash, size_t part) { return (hash ^ part) * 0x9E3779B97F4A7C15ULL + (hash >> 29); }

bool ordersNestedValues(const Expr& expr) {
  return expr.is(ExprKind::kCompare) && expr.arguments[0]->type.isNested() && isOrdering(expr.comparison);
}

// A decimal quotient has room for any divisor, unless its precision was cut to 38.
bool dividesSafely(const Expr& expr) {
  if (!expr.isOperator(Operator::kDivide) && !expr.isOperator(Operator::kModulus)) return false;
  const Expr& divisor = *expr.arguments[1];
  const bool roomy =
      expr.type.isInteger() || (expr.type.is(TypeKind::kDecimal) && expr.type.precision() < 38);
  return roomy && divisor.is(ExprKind::kLiteral) && !divisor.value.isNull() && divisor.value.asInt128() > 0;
}

// Works out the members that cover the whole tree.
ExprPtr finish(Expr expr) {
  expr.hash = mix(static_cast<size_t>(expr.kind), static_cast<size_t>(expr.type.kind()));
  expr.hash = mix(mix(expr.hash, expr.column), static_cast<size_t>(expr.comparison));
  if (expr.is(ExprKind::kLiteral)) expr.hash = mix(expr.hash, expr.value.hash());
  if (expr.function) expr.hash = mix(expr.hash, std::hash<std::string>()(expr.function->name));
  for (const Lambda& lambda : expr.lambdas) expr.hash = mix(expr.hash, lambda.body->hash);
  expr.deterministic = !expr.function || expr.function->deterministic;
  expr.canFail =
      (expr.function && expr.function->canFail && !dividesSafely(expr)) || ordersNestedValues(expr);
  for (const ExprPtr& argument : expr.arguments) {
    expr.hash = mix(expr.hash, argument->hash);
    expr.deterministic &= argument->deterministic;
    expr.canFail |= argument->canFail;
  }
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr makePredicate(ExprKind kind, std::vector<ExprPtr> arguments) {
  return finish({.kind = kind, .type = Type::boolean(), .arguments = std::move(arguments)});
}

ExprPtr makeLogical(ExprKind kind, std::vector<ExprPtr> arguments) {
  std::vector<ExprPtr> terms;
  for (ExprPtr& argument : arguments) {
    if (argument->is(kind)) {
      terms.insert(terms.end(), argument->arguments.begin(), argument->arguments.end());
    } else {
      terms.push_back(std::move(argument));
    }
  }
  if (terms.empty()) return makeLiteral(Value::boolean(kind == ExprKind::kAnd));
  return terms.size() == 1 ? terms[0] : makePredicate(kind, std::move(terms));
}

bool sameFunction(const ScalarFunctionPtr& a, const ScalarFunctionPtr& b) {
  return a == b || (a && b && a->name == b->name && a->op == b->op &&
                    a->parameterTypes == b->parameterTypes && a->session == b->session);
}

bool sameLambda(const Lambda& a, const Lambda& b) { return a.arity == b.arity && sameExpr(*a.body, *b.body); }

// A subtree in several places is rewritten once, and stays shared.
ExprPtr replaceIn(const ExprPtr& expr, FunctionRef<ExprPtr(ColumnId)> replacement,
                  std::unordered_map<const Expr*, ExprPtr>& shared) {
  if (expr->is(ExprKind::kColumn)) {
    ExprPtr replaced = replacement(expr->column);
    return replaced ? replaced : expr;
  }
  if (expr->arguments.empty()) return expr;
  if (const auto known = shared.find(expr.get()); known != shared.end()) return known->second;
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) {
    arguments.push_back(replaceIn(argument, replacement, shared));
  }
  ExprPtr result = withArguments(expr, std::move(arguments));
  if (expr.use_count() > 1) shared.emplace(expr.get(), result);
  return result;
}

}  // namespace

Comparison mirrored(Comparison comparison) {
  switch (comparison) {
    case Comparison::kLess:
      return Comparison::kGreater;
    case Comparison::kLessOrEqual:
      return Comparison::kGreaterOrEqual;
    case Comparison::kGreater:
      return Comparison::kLess;
    case Comparison::kGreaterOrEqual:
      return Comparison::kLessOrEqual;
    default:
      return comparison;
  }
}

ExprPtr makeColumn(const Column& column) {
  return finish({.kind = ExprKind::kColumn, .type = column.type, .column = column.id});
}

ExprPtr makeLiteral(Value value) {
  Type type = value.type();
  return finish({.kind = ExprKind::kLiteral, .type = std::move(type), .value = std::move(value)});
}

ExprPtr makeCall(ScalarFunctionPtr function, std::vector<ExprPtr> arguments, std::vector<Lambda> lambdas) {
  invariant(arguments.size() == function->parameterTypes.size(), "a call has one argument a parameter");
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = makeCast(std::move(arguments[i]), function->parameterTypes[i]);
  }
  Type type = function->resultType;
  return finish({.kind = ExprKind::kCall,
                 .type = std::move(type),
                 .arguments = std::move(arguments),
                 .function = std::move(function),
                 .lambdas = std::move(lambdas)});
}

ExprPtr makeCast(ExprPtr argument, const Type& type) {
  if (argument->type == type) return argument;
  ScalarFunctionPtr cast = resolveCast(argument->type, type);
  return finish({.kind = ExprKind::kCall,
                 .type = type,
                 .arguments = {std::move(argument)},
                 .function = std::move(cast)});
}

ExprPtr makeCompare(Comparison comparison, ExprPtr left, ExprPtr right) {
  return finish({.kind = ExprKind::kCompare,
                 .type = Type::boolean(),
                 .arguments = {std::move(left), std::move(right)},
                 .comparison = comparison});
}

ExprPtr makeAnd(std::vector<ExprPtr> arguments) { return makeLogical(ExprKind::kAnd, std::move(arguments)); }

ExprPtr makeOr(std::vector<ExprPtr> arguments) { return makeLogical(ExprKind::kOr, std::move(arguments)); }

ExprPtr makeNot(ExprPtr argument) { return makePredicate(ExprKind::kNot, {std::move(argument)}); }

ExprPtr makeIsNull(ExprPtr argument) { return makePredicate(ExprKind::kIsNull, {std::move(argument)}); }

ExprPtr makeIn(std::vector<ExprPtr> valueThenList) {
  return makePredicate(ExprKind::kIn, std::move(valueThenList));
}

ExprPtr makeCase(std::vector<ExprPtr> arguments) {
  Type type = arguments.back()->type;
  return finish({.kind = ExprKind::kCase, .type = std::move(type), .arguments = std::move(arguments)});
}

ExprPtr makeCoalesce(std::vector<ExprPtr> arguments) {
  Type type = arguments.front()->type;
  return finish({.kind = ExprKind::kCoalesce, .type = std::move(type), .arguments = std::move(arguments)});
}

ExprPtr makeTry(ExprPtr argument) {
  Type type = argument->type;
  return finish({.kind = ExprKind::kTry, .type = std::move(type), .arguments = {std::move(argument)}});
}

ExprPtr makeInKeySet(ExprPtr argument, std::shared_ptr<const KeySet> keys) {
  return finish({.kind = ExprKind::kInKeySet,
                 .type = Type::boolean(),
                 .arguments = {std::move(argument)},
                 .keys = std::move(keys)});
}

ExprPtr withArguments(const ExprPtr& expr, std::vector<ExprPtr> arguments) {
  if (arguments == expr->arguments) return expr;
  if (expr->is(ExprKind::kAnd) || expr->is(ExprKind::kOr))
    return makeLogical(expr->kind, std::move(arguments));
  Expr copy = *expr;
  copy.arguments = std::move(arguments);
  return finish(std::move(copy));
}

bool sameNode(const Expr& a, const Expr& b) {
  return a.hash == b.hash && a.kind == b.kind && a.column == b.column && a.comparison == b.comparison &&
         a.keys == b.keys && a.type == b.type && a.value == b.value && sameFunction(a.function, b.function) &&
         std::ranges::equal(a.lambdas, b.lambdas, sameLambda);
}

bool sameExpr(const Expr& a, const Expr& b) {
  return &a == &b ||
         (sameNode(a, b) &&
          std::equal(a.arguments.begin(), a.arguments.end(), b.arguments.begin(), b.arguments.end(),
                     [](const ExprPtr& x, const ExprPtr& y) { return sameExpr(*x, *y); }));
}

std::vector<ExprPtr> conjunctsOf(const ExprPtr& predicate) {
  if (!predicate || predicate->isTrue()) return {};
  return predicate->is(ExprKind::kAnd) ? predicate->arguments : std::vector{predicate};
}

void forEachColumn(const Expr& expr, FunctionRef<void(const Column&)> visit) {
  if (expr.is(ExprKind::kColumn)) visit({expr.column, expr.type});
  for (const ExprPtr& argument : expr.arguments) forEachColumn(*argument, visit);
}

size_t positionOf(ColumnId column, std::span<const Column> layout) {
  const auto found = std::find(layout.begin(), layout.end(), Column{column});
  invariant(found != layout.end(), "an expression reads only columns of its input");
  return found - layout.begin();
}

ExprPtr replaceColumns(const ExprPtr& expr, FunctionRef<ExprPtr(ColumnId)> replacement) {
  std::unordered_map<const Expr*, ExprPtr> shared;
  return replaceIn(expr, replacement, shared);
}

}  // namespace rubato
