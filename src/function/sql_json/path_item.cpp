#include "function/sql_json/path_item.h"

#include <algorithm>
#include <cmath>

#include "function/functions.h"
#include "function/scalar/integer_range.h"
#include "type/decimal.h"
#include "type/value_text.h"

namespace rubato::json {
namespace {

const Type kIntegerType = Type::integer();
const Type kBigintType = Type::bigint();
const Type kDoubleType = Type::doublePrecision();

Item floatingItem(const Type& type, double value) {
  return {{Token::kFloat}, &type, type.is(TypeKind::kReal) ? static_cast<float>(value) : value};
}

// For whatever is stored as an integer.
Item exactItem(const Type& type, Int128 value) {
  if (type.is(TypeKind::kBoolean))
    return {{.token = value ? Token::kTrue : Token::kFalse, .text = value ? "true" : "false"}};
  return {.node = {type.isNumeric() ? Token::kInteger : Token::kInvalid}, .type = &type, .integer = value};
}

std::optional<Item> exactIfInRange(const Type& type, std::optional<Int128> value) {
  if (!value || !isInRange(*value, type)) return std::nullopt;
  return exactItem(type, *value);
}

Item nullItem() { return {{.token = Token::kNull, .text = "null"}}; }

double computeFloating(Operator op, double a, double b) {
  if (op == Operator::kAdd) return a + b;
  if (op == Operator::kSubtract) return a - b;
  if (op == Operator::kMultiply) return a * b;
  return op == Operator::kDivide ? a / b : std::fmod(a, b);
}

std::optional<Int128> computeExact(Operator op, const Item& a, const Item& b, const Type& type) {
  const int32_t shiftA = type.scale() - a.type->scale();
  const int32_t shiftB = type.scale() - b.type->scale();
  if (op == Operator::kAdd) return addShifted(a.integer, shiftA, b.integer, shiftB);
  if (op == Operator::kSubtract) return addShifted(a.integer, shiftA, -b.integer, shiftB);
  if (Int128 product = 0; op == Operator::kMultiply) {
    return __builtin_mul_overflow(a.integer, b.integer, &product) ? std::nullopt : std::optional(product);
  }
  if (b.integer == 0) return std::nullopt;
  if (op == Operator::kModulus) return remainderShifted(a.integer, shiftA, b.integer, shiftB);
  return type.isInteger() ? a.integer / b.integer
                          : divideShifted(a.integer, shiftA + b.type->scale(), b.integer);
}

std::partial_ordering compareNumbers(const Item& a, const Item& b) {
  if (!a.type->isFloating() && !b.type->isFloating()) {
    const int32_t scale = std::max(a.type->scale(), b.type->scale());
    const auto difference =
        addShifted(a.integer, scale - a.type->scale(), -b.integer, scale - b.type->scale());
    if (difference) return *difference <=> 0;
  }
  return toDouble(a) <=> toDouble(b);
}

}  // namespace

Item integerItem(int64_t value) {
  return exactItem(value == static_cast<int32_t>(value) ? kIntegerType : kBigintType, value);
}

Item doubleItem(double value) { return floatingItem(kDoubleType, value); }

Item itemOf(const Value& value) {
  if (value.isNull()) return nullItem();
  if (value.type().isText()) return stringItem(value.asString());
  return value.type().isFloating() ? floatingItem(value.type(), value.asDouble())
                                   : exactItem(value.type(), value.asInt128());
}

Item itemOf(const Vector& vector, uint32_t row) {
  if (vector.isNull(row)) return nullItem();
  return visitScalar(vector.physical(), [&]<typename T>() {
    const T& value = vector.at<T>(row);
    if constexpr (std::is_same_v<T, StringView>) {
      return stringItem(value.view());
    } else if constexpr (std::is_same_v<T, double>) {
      return floatingItem(vector.type(), value);
    } else {
      return exactItem(vector.type(), value);
    }
  });
}

std::optional<Item> asNumber(const Item& item) {
  if (!item.isNumber()) return std::nullopt;
  if (item.type) return item;
  if (item.is(Token::kFloat)) return doubleItem(numberValue(item.node.text));
  const std::optional<int64_t> value = parseInteger(item.node.text);
  return value ? std::optional(integerItem(*value)) : std::nullopt;
}

double toDouble(const Item& number) {
  return number.type->isFloating() ? number.floating : decimalToDouble(number.integer, number.type->scale());
}

std::string_view typeNameOf(const Item& item) {
  // In the order of Token.
  constexpr std::string_view kNames[] = {"",       "object",  "array",   "string", "number",
                                         "number", "boolean", "boolean", "null"};
  if (!item.is(Token::kInvalid)) return kNames[static_cast<size_t>(item.node.token)];
  if (item.type->is(TypeKind::kTime)) return "time without time zone";
  return item.type->is(TypeKind::kTimestamp) ? "timestamp without time zone" : item.type->baseName();
}

bool appendItem(std::string& out, const Tree& tree, const Item& item, Astral astral) {
  if (item.is(Token::kInvalid)) return false;
  if (!item.type) {
    tree.append(out, item.node, astral);
  } else if (item.type->isFloating()) {
    appendFloating(out, *item.type, item.floating);
  } else {
    appendDecimal(out, item.integer, item.type->scale());
  }
  return true;
}

std::optional<std::partial_ordering> compareItems(const Item& a, const Item& b) {
  if (const std::optional<Item> left = asNumber(a)) {
    const std::optional<Item> right = asNumber(b);
    return right ? std::optional(compareNumbers(*left, *right)) : std::nullopt;
  }
  if (a.isNumber() || typeNameOf(a) != typeNameOf(b)) return std::nullopt;
  // The text "false" precedes "true".
  if (!a.type) return a.node.text <=> b.node.text;
  if (a.type->physical() != b.type->physical()) return std::nullopt;
  const int zoneBits = a.type->isZoned() ? kZoneBits : 0;
  return a.integer >> zoneBits <=> b.integer >> zoneBits;
}

const Type& Calculator::resultType(Operator op, const Type& left, const Type& right) {
  for (const Operation& known : operations_) {
    if (known.op == op && known.left == left && known.right == right) return known.result;
  }
  Type& result = operations_.emplace_back(Operation{op, left, right}).result;
  try {
    result = resolveOperator(op, std::array{left, right})->resultType;
  } catch (const Error&) {
    result = Type::unknown();
  }
  return result;
}

const Type& Calculator::wholeDecimal(const Type& decimal) {
  const Type whole = Type::decimal(decimal.precision() - decimal.scale() + 1, 0);
  const auto found = std::ranges::find(wholeDecimals_, whole);
  return found != wholeDecimals_.end() ? *found : wholeDecimals_.emplace_back(whole);
}

std::optional<Item> Calculator::apply(Operator op, const Item& a, const Item& b) {
  const Type& type = resultType(op, *a.type, *b.type);
  if (!type.isNumeric()) return std::nullopt;
  if (type.isFloating()) return floatingItem(type, computeFloating(op, toDouble(a), toDouble(b)));
  return exactIfInRange(type, computeExact(op, a, b, type));
}

std::optional<Item> Calculator::apply(PathKind kind, Item number) {
  const Type& type = *number.type;
  const bool negative = type.isFloating() ? std::signbit(number.floating) : number.integer < 0;
  if (kind == PathKind::kMinus || (kind == PathKind::kAbs && negative)) {
    return type.isFloating() ? floatingItem(type, -number.floating) : exactIfInRange(type, -number.integer);
  }
  const bool up = kind == PathKind::kCeiling;
  if (!up && kind != PathKind::kFloor) return number;
  if (type.isFloating())
    return floatingItem(type, up ? std::ceil(number.floating) : std::floor(number.floating));
  if (type.scale() == 0) return number;
  const Int128 whole = number.integer / kPowersOfTen[type.scale()];
  const Int128 rest = number.integer % kPowersOfTen[type.scale()];
  return exactItem(wholeDecimal(type), up ? whole + (rest > 0) : whole - (rest < 0));
}

}  // namespace rubato::json
