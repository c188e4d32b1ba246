// CAST(x AS wider) < literal => x < another literal, so that readers can test the stored values.
#include <cmath>

#include "optimizer/rules.h"
#include "type/calendar.h"

namespace rubato {
namespace {

// Doubles below this stand for one integer each.
constexpr double kExactDoubles = 0x1p53;

struct Bounds {
  Int128 min;
  Int128 max;
};

Bounds boundsOfBits(int bits) { return {-(Int128{1} << (bits - 1)), (Int128{1} << (bits - 1)) - 1}; }

// Of the integers that hold the type's values.
std::optional<Bounds> boundsOf(const Type& type) {
  if (type.isInteger()) {
    return boundsOfBits(8 << (static_cast<int>(type.kind()) - static_cast<int>(TypeKind::kTinyint)));
  }
  if (type.is(TypeKind::kDate)) return boundsOfBits(32);
  if (!type.is(TypeKind::kDecimal)) return std::nullopt;
  return Bounds{1 - kPowersOfTen[type.precision()], kPowersOfTen[type.precision()] - 1};
}

// What the cast multiplies the stored integer by, if it does just that and cannot overflow.
std::optional<Int128> factorOf(const Type& from, const Type& to) {
  if (from.is(TypeKind::kDate)) {
    if (!to.is(TypeKind::kTimestamp)) return std::nullopt;
    return kSecondsPerDay * kPowersOfTen[to.physical() == Physical::kInt64 ? 6 : 12];
  }
  if (!to.isNumeric() || to.isFloating() || to.scale() < from.scale()) return std::nullopt;
  const Int128 factor = kPowersOfTen[to.scale() - from.scale()];
  const Bounds source = *boundsOf(from);
  const Bounds target = *boundsOf(to);
  if (source.min < target.min / factor || source.max > target.max / factor) return std::nullopt;
  return factor;
}

// Where a literal lies among the values of the narrower type.
struct Position {
  Int128 floor;
  bool exact;
};

std::optional<Position> positionIn(const Type& type, const Value& literal) {
  if (literal.isNull() || !boundsOf(type)) return std::nullopt;
  if (type.isInteger() && literal.type().is(TypeKind::kDouble)) {
    const double value = literal.asDouble();
    if (!(std::abs(value) < kExactDoubles)) return std::nullopt;
    return Position{static_cast<int64_t>(std::floor(value)), std::floor(value) == value};
  }
  const std::optional<Int128> factor = factorOf(type, literal.type());
  if (!factor) return std::nullopt;
  const Int128 remainder = literal.asInt128() % *factor;
  return Position{literal.asInt128() / *factor - (remainder < 0), remainder == 0};
}

ExprPtr compareAt(Comparison comparison, const ExprPtr& operand, Position position) {
  const Bounds bounds = *boundsOf(operand->type);
  const auto compare = [&](Comparison how, Int128 value) {
    return makeCompare(how, operand, makeLiteral(Value::ofInteger(operand->type, value)));
  };
  // Not a literal, because a NULL operand must still give NULL.
  const auto always = [&](bool result) {
    return compare(result ? Comparison::kGreaterOrEqual : Comparison::kLess, bounds.min);
  };
  const bool inside = position.floor >= bounds.min && position.floor <= bounds.max;
  if (inside && position.exact) return compare(comparison, position.floor);
  if (comparison == Comparison::kDistinct) return booleanLiteral(true);
  if (comparison == Comparison::kEqual || comparison == Comparison::kNotEqual) {
    return always(comparison == Comparison::kNotEqual);
  }
  const bool less = comparison == Comparison::kLess || comparison == Comparison::kLessOrEqual;
  if (!inside) return always(less == (position.floor > bounds.max));
  return compare(less ? Comparison::kLessOrEqual : Comparison::kGreater, position.floor);
}

ExprPtr unwrapComparison(const Expr& compare) {
  const ExprPtr& left = compare.arguments[0];
  const ExprPtr& right = compare.arguments[1];
  if (left->type.is(TypeKind::kVarchar)) {
    if (withoutRelabeling(left) == left && withoutRelabeling(right) == right) return nullptr;
    return makeCompare(compare.comparison, withoutRelabeling(left), withoutRelabeling(right));
  }
  if (!left->isOperator(Operator::kCast) || !right->is(ExprKind::kLiteral)) return nullptr;
  const ExprPtr& operand = left->arguments[0];
  const std::optional<Position> position = positionIn(operand->type, right->value);
  return position ? compareAt(compare.comparison, operand, *position) : nullptr;
}

// The literal as a value of the narrower type, if it is one.
std::optional<Value> narrowed(const Value& literal, const Type& type) {
  if (literal.isNull()) return Value::null(type);
  if (type.is(TypeKind::kVarchar)) {
    if (std::ssize(literal.asString()) > type.length()) return std::nullopt;
    return Value::ofString(type, literal.asString());
  }
  const std::optional<Position> position = positionIn(type, literal);
  if (!position || !position->exact) return std::nullopt;
  if (position->floor < boundsOf(type)->min || position->floor > boundsOf(type)->max) return std::nullopt;
  return Value::ofInteger(type, position->floor);
}

ExprPtr unwrapIn(const Expr& in) {
  const ExprPtr& cast = in.arguments[0];
  if (!cast->isOperator(Operator::kCast)) return nullptr;
  const ExprPtr& operand = cast->arguments[0];
  if (operand->type.is(TypeKind::kVarchar) && withoutRelabeling(cast) == cast) return nullptr;
  Exprs arguments = {operand};
  for (const ExprPtr& item : std::span(in.arguments).subspan(1)) {
    if (!item->is(ExprKind::kLiteral)) return nullptr;
    std::optional<Value> value = narrowed(item->value, operand->type);
    if (!value) return nullptr;
    arguments.push_back(makeLiteral(std::move(*value)));
  }
  return makeIn(std::move(arguments));
}

}  // namespace

ExprPtr unwrapCast(const ExprPtr& expr) {
  if (expr->is(ExprKind::kCompare)) return unwrapComparison(*expr);
  return expr->is(ExprKind::kIn) ? unwrapIn(*expr) : nullptr;
}

}  // namespace rubato
