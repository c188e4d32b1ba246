#include <cmath>

#include "base/text.h"
#include "function/cast/casts.h"
#include "function/scalar/char_padding.h"
#include "function/scalar/integer_range.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

NoValue failUnreadable(CheckedCall& call, Text text) {
  const Type& type = call.resultType();
  return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast '{}' to {}", text,
                   type.is(TypeKind::kInteger) ? "INT" : castTypeName(type));
}

bool textToBoolean(CheckedCall& call, Text text) {
  const std::string lower = asciiLower(text);
  if (lower == "true" || lower == "t" || lower == "1") return true;
  if (lower == "false" || lower == "f" || lower == "0") return false;
  return failUnreadable(call, text);
}

int64_t textToInteger(CheckedCall& call, Text text) {
  const auto value = parseInteger(text);
  return value && isInRange(*value, call.resultType()) ? *value : failUnreadable(call, text);
}

double textToFloating(CheckedCall& call, Text text) {
  const auto value = parseFloating(text, call.resultType());
  return value ? *value : failUnreadable(call, text);
}

Int128 textToDecimal(CheckedCall& call, Text text) {
  const auto parsed = parseDecimal(text, call.resultType().scale());
  if (parsed && !parsed->overflow && isInRange(parsed->value, call.resultType())) return parsed->value;
  return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast VARCHAR '{}' to {}. Value {}.", text,
                   castTypeName(call.resultType()), parsed ? "too large" : "is not a number");
}

Text resize(Call& call, Text text) {
  const Type& type = call.resultType();
  if (type.is(TypeKind::kChar)) return withoutPadding(utf8::head(text, type.length()));
  return utf8::head(fullText(call, 0), type.length());
}

Text ifItFits(CheckedCall& call, Text text) {
  if (text.size() <= static_cast<size_t>(call.resultType().length())) return call.copy(text);
  return call.fail(ErrorCode::kInvalidCastArgument, "Value {} cannot be represented as {}", text,
                   call.resultType());
}

// For what is stored as an integer.
template <typename T>
Text integerToText(CheckedCall& call, T value) {
  std::string& text = call.scratch();
  appendIntegerText(text, call.type(0), value);
  // Here, unlike in clients, a date's year of five digits has no sign.
  return ifItFits(call, Text(text).substr(call.type(0).is(TypeKind::kDate) && text.starts_with('+')));
}

// Trino reads a real's shortest text as a double and keeps seven digits of that. An exact half goes to
// the even digit, but up in a whole number.
ScientificDigits digitsOfReal(double value) {
  std::string text;
  appendDoubleText(text, Type::real(), std::fabs(value));
  const double widened = *parseFloating(text, Type::doublePrecision());
  return scientificDigits(widened == std::floor(widened) ? std::nextafter(widened, 2 * widened) : widened, 7);
}

// Always with an exponent.
Text floatingToText(CheckedCall& call, double value) {
  std::string& text = call.scratch();
  if (!std::isfinite(value)) {
    appendDoubleText(text, call.type(0), value);
    return ifItFits(call, text);
  }
  if (std::signbit(value)) text += '-';
  if (value == 0) return ifItFits(call, text += "0E0");
  appendScientificText(text,
                       call.type(0).is(TypeKind::kReal) ? digitsOfReal(value) : scientificDigits(value));
  return ifItFits(call, text);
}

template <auto kPrint>
void printing(ScalarFunction& function) {
  constexpr int32_t kLongestText = 80;
  perRow<kPrint>(function);
  function.canFail = function.resultType.length() < kLongestText;
}

Implementation castFromVarchar(const Type& to) {
  if (to.isInteger()) return perRow<textToInteger>;
  if (to.isFloating()) return perRow<textToFloating>;
  switch (to.kind()) {
    case TypeKind::kBoolean:
      return perRow<textToBoolean>;
    case TypeKind::kDecimal:
      return perRow<textToDecimal>;
    case TypeKind::kVarbinary:
      return passThrough;
    default:
      return nullptr;
  }
}

Implementation castToVarchar(const Type& from) {
  switch (from.physical()) {
    case Physical::kBool:
      return printing<integerToText<bool>>;
    case Physical::kInt64:
    case Physical::kInt128:
      return printing<integerToText<Int128>>;
    case Physical::kDouble:
      return printing<floatingToText>;
    default:
      return nullptr;
  }
}

}  // namespace

Implementation findTextCast(const Type& from, const Type& to) {
  if (from.isText() && to.isText()) {
    return from.kind() == to.kind() && from.length() <= to.length() ? passThrough : perRow<resize>;
  }
  if (from.is(TypeKind::kVarchar)) return castFromVarchar(to);
  return to.is(TypeKind::kVarchar) ? castToVarchar(from) : nullptr;
}

}  // namespace rubato
