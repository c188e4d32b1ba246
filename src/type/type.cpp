#include "type/type.h"

#include <algorithm>

#include "base/error.h"

namespace rubato {

struct Type::Nested {
  std::vector<Type> children;
  std::vector<std::string> names;
};

Type::Type(TypeKind kind, std::vector<Type> children, std::vector<std::string> names)
    : kind_(kind), nested_(std::make_shared<Nested>(std::move(children), std::move(names))) {}

Type Type::array(Type element) { return {TypeKind::kArray, {std::move(element)}, {}}; }
Type Type::map(Type key, Type value) { return {TypeKind::kMap, {std::move(key), std::move(value)}, {}}; }
Type Type::row(std::vector<Type> fields, std::vector<std::string> names) {
  names.resize(fields.size());
  return {TypeKind::kRow, std::move(fields), std::move(names)};
}

std::span<const Type> Type::children() const { return nested_ ? nested_->children : std::span<const Type>(); }

std::span<const std::string> Type::fieldNames() const {
  return nested_ ? nested_->names : std::span<const std::string>();
}

Physical Type::physical() const {
  switch (kind_) {
    case TypeKind::kUnknown:
    case TypeKind::kBoolean:
      return Physical::kBool;
    case TypeKind::kTinyint:
    case TypeKind::kSmallint:
    case TypeKind::kInteger:
    case TypeKind::kBigint:
    case TypeKind::kColor:
    case TypeKind::kDate:
    case TypeKind::kTime:
    case TypeKind::kIntervalYearMonth:
    case TypeKind::kIntervalDaySecond:
      return Physical::kInt64;
    case TypeKind::kReal:
    case TypeKind::kDouble:
      return Physical::kDouble;
    case TypeKind::kDecimal:
      return size_ <= kMaxShortDecimalPrecision ? Physical::kInt64 : Physical::kInt128;
    case TypeKind::kTimestamp:
      return size_ <= kMaxShortTimestampPrecision ? Physical::kInt64 : Physical::kInt128;
    case TypeKind::kUuid:
    case TypeKind::kIpAddress:
    case TypeKind::kTimeWithZone:
    case TypeKind::kTimestampWithZone:
      return Physical::kInt128;
    case TypeKind::kJson:
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kVarbinary:
      return Physical::kString;
    case TypeKind::kArray:
    case TypeKind::kMap:
      return Physical::kRange;
    case TypeKind::kRow:
      return Physical::kRow;
  }
  bug("unknown type kind");
}

std::string_view Type::baseName() const {
  static constexpr std::string_view kNames[] = {"unknown",
                                                "boolean",
                                                "tinyint",
                                                "smallint",
                                                "integer",
                                                "bigint",
                                                "real",
                                                "double",
                                                "decimal",
                                                "char",
                                                "varchar",
                                                "varbinary",
                                                "json",
                                                "uuid",
                                                "ipaddress",
                                                "color",
                                                "date",
                                                "time",
                                                "time with time zone",
                                                "timestamp",
                                                "timestamp with time zone",
                                                "interval year to month",
                                                "interval day to second",
                                                "array",
                                                "map",
                                                "row"};
  static_assert(std::size(kNames) == static_cast<size_t>(TypeKind::kRow) + 1);
  return kNames[static_cast<size_t>(kind_)];
}

std::string Type::toString() const {
  if (is(TypeKind::kDecimal)) return fmt::format("decimal({},{})", size_, scale());
  if (isZoned())
    return fmt::format("{}({}) with time zone", is(TypeKind::kTimeWithZone) ? "time" : "timestamp", size_);
  if (isTimeOrTimestamp() || (isText() && size_ != kUnbounded)) {
    return fmt::format("{}({})", baseName(), size_);
  }
  std::string text(baseName());
  if (!nested_) return text;
  for (size_t i = 0; i < children().size(); ++i) {
    text += i == 0 ? "(" : ", ";
    if (is(TypeKind::kRow) && !fieldNames()[i].empty()) text += fieldNames()[i] + " ";
    text += children()[i].toString();
  }
  return text + ")";
}

bool Type::operator==(const Type& other) const {
  return kind_ == other.kind_ && size_ == other.size_ && scale_ == other.scale_ &&
         (nested_ == other.nested_ || (std::ranges::equal(children(), other.children()) &&
                                       std::ranges::equal(fieldNames(), other.fieldNames())));
}

}  // namespace rubato
