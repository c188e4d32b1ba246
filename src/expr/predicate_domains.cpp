#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "expr/domain.h"
#include "expr/key_set.h"

namespace rubato {
namespace {

// The rows for which a predicate has a given outcome lie in all of these domains. If `exact`, every such
// row has that outcome.
struct Restriction {
  std::map<ColumnId, Domain> domains;
  bool exact = false;
};

Restriction restrictTo(const Expr& column, Domain domain, bool exact = true) {
  Restriction restriction{.exact = exact};
  restriction.domains.emplace(column.column, std::move(domain));
  return restriction;
}

bool castKeepsValues(const Type& from, const Type& to) {
  if (from.isInteger() && to.isInteger()) return from.kind() <= to.kind();
  if (from.kind() != to.kind()) return false;
  if (from.is(TypeKind::kVarchar)) return from.length() <= to.length();
  return from.is(TypeKind::kDecimal) && from.scale() == to.scale() && from.precision() <= to.precision();
}

// The column that `expr` is, perhaps under casts that change no value; otherwise null.
const Expr* columnIn(const Expr& expr) {
  if (expr.isOperator(Operator::kCast) && castKeepsValues(expr.arguments[0]->type, expr.type)) {
    return columnIn(*expr.arguments[0]);
  }
  return expr.is(ExprKind::kColumn) && expr.type.comparesAsStored() ? &expr : nullptr;
}

bool holds(const Type& type, Int128 value) {
  if (type.is(TypeKind::kDecimal)) {
    return value > -kPowersOfTen[type.precision()] && value < kPowersOfTen[type.precision()];
  }
  const int bits = 8 << (static_cast<int>(type.kind()) - static_cast<int>(TypeKind::kTinyint));
  return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

// A literal in the type of the column that it is compared with, if it is one and fits.
std::optional<Value> literalFor(const Type& type, const Expr& expr) {
  if (!expr.is(ExprKind::kLiteral)) return std::nullopt;
  const Value& value = expr.value;
  if (value.isNull()) return Value::null(type);
  if (value.type() == type || type.isText()) return value;
  if (!type.isNumeric() || type.isFloating() || !holds(type, value.asInt128())) return std::nullopt;
  return Value::ofInteger(type, value.asInt128());
}

bool isNan(const Value& value) { return std::isnan(value.asDouble()); }

// The values that are not NULL and not in the domain.
Domain otherValues(const Domain& domain) {
  return Domain::of(domain.type(), domain.ranges(), true).complement();
}

// Where `x OP value` is true, for any comparison but IS DISTINCT FROM and a value that is not NULL.
Domain whereTrue(const Type& type, Comparison comparison, const Value& value) {
  if (comparison == Comparison::kNotEqual) return otherValues(whereTrue(type, Comparison::kEqual, value));
  if (isNan(value)) return Domain::none(type);
  ValueRange range{value, value};
  if (comparison == Comparison::kLess || comparison == Comparison::kLessOrEqual) {
    range.low.reset();
    range.highIncluded = comparison == Comparison::kLessOrEqual;
  } else if (comparison != Comparison::kEqual) {
    range.high.reset();
    if (type.isFloating()) range.high = Value::ofDouble(type, std::numeric_limits<double>::infinity());
    range.lowIncluded = comparison == Comparison::kGreaterOrEqual;
  }
  return Domain::of(type, {std::move(range)}, false);
}

Restriction restrictByComparison(const Expr& expr, bool outcome) {
  const bool columnFirst = expr.arguments[1]->is(ExprKind::kLiteral);
  const Expr* column = columnIn(*expr.arguments[columnFirst ? 0 : 1]);
  if (!column) return {};
  const Type& type = column->type;
  const Comparison comparison = columnFirst ? expr.comparison : mirrored(expr.comparison);
  const std::optional<Value> value = literalFor(type, *expr.arguments[columnFirst ? 1 : 0]);
  // CHAR values order as if padded with spaces, which is not the order of domains.
  if (!value || (type.is(TypeKind::kChar) && isOrdering(comparison))) return {};

  if (comparison == Comparison::kDistinct) {
    const Domain same = Domain::ofValues(type, {&*value, 1});
    return restrictTo(*column, outcome ? same.complement() : same);
  }
  if (value->isNull()) return restrictTo(*column, Domain::none(type));
  const Domain domain = whereTrue(type, comparison, *value);
  return restrictTo(*column, outcome ? domain : otherValues(domain));
}

Restriction restrictByList(const Expr& expr, bool outcome) {
  const Expr* column = columnIn(*expr.arguments[0]);
  if (!column) return {};
  std::vector<Value> values;
  for (size_t i = 1; i < expr.arguments.size(); ++i) {
    std::optional<Value> value = literalFor(column->type, *expr.arguments[i]);
    if (!value) return {};
    if (value->isNull() && !outcome) return restrictTo(*column, Domain::none(column->type));
    if (!value->isNull() && !isNan(*value)) values.push_back(*std::move(value));
  }
  const Domain listed = Domain::ofValues(column->type, values);
  return restrictTo(*column, outcome ? listed : otherValues(listed));
}

Restriction restrictionOf(const Expr& expr, bool outcome);

// For each column, the domains that the arguments give it.
struct Parts {
  std::map<ColumnId, std::vector<Domain>> domains;
  bool exact = true;
};

Parts partsOf(const Expr& expr, bool outcome) {
  Parts parts;
  for (const ExprPtr& argument : expr.arguments) {
    Restriction part = restrictionOf(*argument, outcome);
    parts.exact &= part.exact;
    for (auto& [column, domain] : part.domains) parts.domains[column].push_back(std::move(domain));
  }
  return parts;
}

// By halves, so that a long list of domains takes no quadratic time.
Domain combine(std::span<const Domain> domains, Domain (Domain::*join)(const Domain&) const) {
  if (domains.size() == 1) return domains[0];
  const size_t half = domains.size() / 2;
  return (combine(domains.first(half), join).*join)(combine(domains.subspan(half), join));
}

Restriction restrictByAll(const Expr& expr, bool outcome) {
  const Parts parts = partsOf(expr, outcome);
  Restriction restriction{.exact = parts.exact};
  for (const auto& [column, domains] : parts.domains) {
    restriction.domains.emplace(column, combine(domains, &Domain::intersect));
  }
  return restriction;
}

Restriction restrictByAny(const Expr& expr, bool outcome) {
  const Parts parts = partsOf(expr, outcome);
  Restriction restriction;
  for (const auto& [column, domains] : parts.domains) {
    if (domains.size() < expr.arguments.size()) continue;
    restriction.domains.emplace(column, combine(domains, &Domain::unite));
    restriction.exact = parts.exact && parts.domains.size() == 1;
  }
  return restriction;
}

Restriction restrictionOf(const Expr& expr, bool outcome) {
  switch (expr.kind) {
    case ExprKind::kColumn: {
      const Value value = Value::boolean(outcome);
      return restrictTo(expr, Domain::ofValues(expr.type, {&value, 1}));
    }
    case ExprKind::kCompare:
      return restrictByComparison(expr, outcome);
    case ExprKind::kIn:
      return restrictByList(expr, outcome);
    case ExprKind::kNot:
      return restrictionOf(*expr.arguments[0], !outcome);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return expr.is(ExprKind::kAnd) == outcome ? restrictByAll(expr, outcome) : restrictByAny(expr, outcome);
    case ExprKind::kIsNull: {
      const Expr* column = columnIn(*expr.arguments[0]);
      if (!column) return {};
      const Domain null = Domain::onlyNull(column->type);
      return restrictTo(*column, outcome ? null : null.complement());
    }
    case ExprKind::kInKeySet: {
      const Expr* column = columnIn(*expr.arguments[0]);
      if (!column || !outcome || !expr.keys) return {};
      const Domain& bounds = expr.keys->bounds();
      return restrictTo(*column, Domain::of(column->type, bounds.ranges(), bounds.hasNull()), false);
    }
    default:
      return {};
  }
}

}  // namespace

std::vector<ColumnDomain> domainsOf(const ExprPtr& predicate) {
  if (!predicate) return {};
  Restriction restriction = restrictionOf(*predicate, true);
  const bool exact = restriction.exact && restriction.domains.size() == 1;
  std::vector<ColumnDomain> result;
  for (auto& [id, domain] : restriction.domains) {
    if (!domain.isAll()) result.push_back({{id, domain.type()}, std::move(domain), exact});
  }
  return result;
}

}  // namespace rubato
