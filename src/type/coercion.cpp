#include "type/coercion.h"

#include <algorithm>

#include "type/decimal.h"

namespace rubato {
namespace {

constexpr int32_t kMaxCharLength = 65536;

Type commonDecimal(const Type& a, const Type& b) {
  const int32_t scale = std::max(a.scale(), b.scale());
  const int32_t digits = std::max(a.precision() - a.scale(), b.precision() - b.scale());
  // Past 38 digits Trino keeps the scale, and values that no longer fit fail when they are converted.
  return Type::decimal(std::min(digits + scale, Type::kMaxDecimalPrecision), scale);
}

Type commonNumeric(const Type& a, const Type& b) {
  if (a.is(TypeKind::kDouble) || b.is(TypeKind::kDouble)) return Type::doublePrecision();
  if (a.is(TypeKind::kReal) || b.is(TypeKind::kReal)) return Type::real();
  if (a.isInteger() && b.isInteger()) return a.kind() > b.kind() ? a : b;
  return commonDecimal(asDecimalType(a), asDecimalType(b));
}

Type commonText(const Type& a, const Type& b) {
  const int32_t length = std::max(a.length(), b.length());
  if (a.is(TypeKind::kVarchar) && b.is(TypeKind::kVarchar)) return Type::varchar(length);
  return Type::character(std::min(length, kMaxCharLength));
}

std::optional<Type> commonNested(const Type& a, const Type& b) {
  if (a.children().size() != b.children().size()) return std::nullopt;
  std::vector<Type> children;
  for (size_t i = 0; i < a.children().size(); ++i) {
    auto child = commonSupertype(a.children()[i], b.children()[i]);
    if (!child) return std::nullopt;
    children.push_back(*child);
  }
  if (a.is(TypeKind::kArray)) return Type::array(children[0]);
  if (a.is(TypeKind::kMap)) return Type::map(children[0], children[1]);
  std::vector<std::string> names(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    if (a.fieldNames()[i] == b.fieldNames()[i]) names[i] = a.fieldNames()[i];
  }
  return Type::row(std::move(children), std::move(names));
}

bool isTimeOfDay(const Type& type) { return type.is(TypeKind::kTime) || type.is(TypeKind::kTimeWithZone); }
bool isTemporal(const Type& type) { return type.is(TypeKind::kDate) || type.isTimeOrTimestamp(); }

std::optional<Type> commonTemporal(const Type& a, const Type& b) {
  if (isTimeOfDay(a) != isTimeOfDay(b)) return std::nullopt;
  const int32_t precision = std::max(a.precision(), b.precision());
  const bool zoned = a.isZoned() || b.isZoned();
  if (isTimeOfDay(a)) return zoned ? Type::timeWithZone(precision) : Type::time(precision);
  return zoned ? Type::timestampWithZone(precision) : Type::timestamp(precision);
}

}  // namespace

bool canCoerce(const Type& from, const Type& to) {
  // The names of a row's fields do not matter.
  if (from.isNested() && from.kind() == to.kind()) {
    return std::ranges::equal(from.children(), to.children(), canCoerce);
  }
  return commonSupertype(from, to) == to;
}

std::optional<Type> commonSupertype(const Type& a, const Type& b) {
  if (a == b || b.is(TypeKind::kUnknown)) return a;
  if (a.is(TypeKind::kUnknown)) return b;
  if (a.isNumeric() && b.isNumeric()) return commonNumeric(a, b);
  if (a.isText() && b.isText()) return commonText(a, b);
  if (isTemporal(a) && isTemporal(b)) return commonTemporal(a, b);
  if (a.isNested() && a.kind() == b.kind()) return commonNested(a, b);
  return std::nullopt;
}

}  // namespace rubato
