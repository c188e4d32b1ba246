// From the name of a type to the type.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "binder/binder.h"
#include "binder/typing.h"
#include "type/type_family.h"

namespace rubato {

using namespace binder;

namespace {

constexpr int64_t kMaxCharLength = 65'536;

// Trino has these.
// clang-format off
constexpr auto kMissingTypes = std::to_array<std::string_view>({
    "hyperloglog", "p4hyperloglog", "qdigest", "tdigest", "setdigest"});
// clang-format on

Type decimalType(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > Type::kMaxDecimalPrecision) {
    fail(ErrorCode::kInvalidFunctionArgument, "DECIMAL precision must be in range [1, {}]: {}",
         Type::kMaxDecimalPrecision, precision);
  }
  if (scale > precision) {
    fail(ErrorCode::kInvalidFunctionArgument, "DECIMAL scale must be in range [0, precision ({})]: {}",
         precision, scale);
  }
  return Type::decimal(static_cast<int32_t>(precision), static_cast<int32_t>(scale));
}

std::optional<Type> findType(std::string_view base, const std::vector<int64_t>& numbers) {
  const auto number = [&](size_t index, int64_t otherwise) {
    return index < numbers.size() ? numbers[index] : otherwise;
  };
  if (base == "decimal" && numbers.size() <= 2) {
    return decimalType(number(0, Type::kMaxDecimalPrecision), number(1, 0));
  }
  if (numbers.size() > 1) return std::nullopt;
  if (base == "char" && number(0, 0) <= kMaxCharLength) {
    return Type::character(static_cast<int32_t>(number(0, 1)));
  }
  if (base == "varchar" && number(0, 0) <= Type::kUnbounded) {
    return Type::varchar(static_cast<int32_t>(number(0, Type::kUnbounded)));
  }
  std::optional<Type> type = scalarTypeNamed(base == "int" ? "integer" : base);
  if (!type || type->isText() || type->is(TypeKind::kUnknown)) return std::nullopt;
  if (!type->isTimeOrTimestamp()) return numbers.empty() ? type : std::nullopt;
  if (number(0, 0) > kMaxTimestampPrecision) return std::nullopt;
  return scalarTypeNamed(base, static_cast<int32_t>(number(0, kDefaultTimestampPrecision)));
}

std::optional<Type> findNestedType(const ast::TypeName& name) {
  std::vector<Type> children;
  std::vector<std::string> names;
  for (const ast::TypeName& child : name.children) {
    children.push_back(bindType(child));
    names.push_back(child.fieldName);
  }
  if (!name.numbers.empty()) return std::nullopt;
  if (name.base == "array" && children.size() == 1) return Type::array(children[0]);
  if (name.base == "map" && children.size() == 2) return Type::map(children[0], children[1]);
  if (name.base == "row") return Type::row(std::move(children), std::move(names));
  return std::nullopt;
}

[[noreturn]] void unknownType(const ast::TypeName& name) {
  if (!name.numbers.empty() || !name.children.empty()) {
    fail(ErrorCode::kTypeMismatch, "Unknown type: {} with these parameters", name.base);
  }
  std::vector<std::string> known;
  for (const Type& type : scalarTypes()) {
    if (!type.is(TypeKind::kUnknown)) known.emplace_back(type.baseName());
  }
  fail(ErrorCode::kTypeMismatch, "Unknown type: {}{}", name.base, didYouMean(name.base, known));
}

}  // namespace

Type bindType(const ast::TypeName& name) {
  if (std::ranges::find(kMissingTypes, name.base) != kMissingTypes.end()) {
    failAt(name.position, ErrorCode::kNotSupported, "The type {} is not supported", name.base);
  }
  std::optional<Type> type = name.children.empty() ? findType(name.base, name.numbers) : findNestedType(name);
  if (!type) unknownType(name);
  return *std::move(type);
}

}  // namespace rubato
