#include "binder/typing.h"

#include <algorithm>
#include <array>

#include "type/coercion.h"
#include "type/type_family.h"

namespace rubato::binder {
namespace {

// In the order of Comparison.
constexpr std::array<std::string_view, 7> kSymbols = {"=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"};

}  // namespace

ExprPtr coerce(ExprPtr value, const Type& type) {
  if (value->is(ExprKind::kLiteral) && value->value.isNull()) return nullOf(type);
  return makeCast(std::move(value), type);
}

ExprPtr nullOf(const Type& type) { return makeLiteral(Value::null(type)); }

ExprPtr bigintLiteral(int64_t value) { return makeLiteral(Value::bigint(value)); }

Type unify(const Type& a, const Type& b, std::string_view what, SourcePosition position) {
  std::optional<Type> common = commonSupertype(a, b);
  if (!common) {
    failAt(
        position, ErrorCode::kTypeMismatch,
        "{} must be the same type or coercible to a common type. Cannot find common type between {} and {}",
        what, a, b);
  }
  return *std::move(common);
}

ExprPtr compare(Comparison comparison, ExprPtr left, ExprPtr right) {
  if (left->type.is(TypeKind::kVarchar) && right->type.is(TypeKind::kVarchar)) {
    return makeCompare(comparison, std::move(left), std::move(right));
  }
  const std::optional<Type> common = commonSupertype(left->type, right->type);
  if (!common || (isOrdering(comparison) && !isOrderable(*common))) {
    fail(ErrorCode::kTypeMismatch, "Cannot apply operator: {} {} {}", left->type,
         kSymbols[static_cast<size_t>(comparison)], right->type);
  }
  return makeCompare(comparison, coerce(std::move(left), *common), coerce(std::move(right), *common));
}

Comparison comparisonOf(std::string_view symbol) {
  return static_cast<Comparison>(std::ranges::find(kSymbols, symbol) - kSymbols.begin());
}

void requireOrderable(const Type& type, SourcePosition position) {
  if (isOrderable(type)) return;
  failAt(position, ErrorCode::kTypeMismatch,
         "Type {} is not orderable, and therefore cannot be used in ORDER BY", type);
}

}  // namespace rubato::binder
