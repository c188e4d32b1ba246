// format and format_number.
#include <bit>
#include <cmath>

#include "function/json/utf16.h"
#include "function/scalar/char_padding.h"
#include "function/text/java_format.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

// Java measures text in UTF-16 units.
int64_t unitsOf(char byte) {
  return utf8::isContinuation(byte) ? 0 : static_cast<uint8_t>(byte) >= 0xF0 ? 2 : 1;
}

// Cuts what follows `begin`. Half of a surrogate pair becomes a question mark.
void truncate(std::string& out, size_t begin, int64_t units) {
  size_t end = begin;
  for (; end < out.size() && unitsOf(out[end]) <= units; ++end) units -= unitsOf(out[end]);
  if (end < out.size()) out.replace(end, std::string::npos, units, '?');
}

void makeUpperCase(std::string& out, size_t begin) {
  const std::string text = out.substr(begin);
  out.resize(begin);
  for (size_t i = 0; i < text.size(); i = utf8::next(text, i)) {
    const int32_t codePoint = utf8::decode(text, i);
    if (codePoint == U'ß') {
      out += "SS";
    } else if (codePoint == utf8::kInvalid) {
      out += utf8::at(text, i);
    } else {
      utf8::append(out, utf8::toUpper(codePoint));
    }
  }
}

void justify(std::string& out, size_t begin, const FormatSpecifier& specifier) {
  int64_t missing = specifier.width;
  for (size_t i = begin; i < out.size() && missing > 0; ++i) missing -= unitsOf(out[i]);
  if (missing > 0) out.insert(specifier.has('-') ? out.size() : begin, missing, ' ');
}

void appendAsString(std::string& out, const FormatArgument& argument) {
  const Type& type = argument.type;
  if (type.physical() == Physical::kString) {
    out += argument.text;
  } else if (type.isFloating()) {
    appendDoubleText(out, type, argument.floating);
  } else if (type.is(TypeKind::kDecimal)) {
    appendJavaDecimal(out, argument.integer, type.scale());
  } else if (!appendJavaTime(out, argument)) {
    appendIntegerText(out, type, argument.integer);
  }
}

std::optional<uint32_t> hashCode(const FormatArgument& argument) {
  const auto folded = [](uint64_t bits) { return static_cast<uint32_t>(bits ^ bits >> 32); };
  const Type& type = argument.type;
  if (type.isInteger()) return folded(argument.integer);
  if (type.is(TypeKind::kBoolean)) return argument.integer != 0 ? 1231 : 1237;
  if (type.is(TypeKind::kReal)) return std::bit_cast<uint32_t>(static_cast<float>(argument.floating));
  if (type.is(TypeKind::kDouble)) return folded(std::bit_cast<uint64_t>(argument.floating));
  if (type.physical() == Physical::kString) return json::javaHash(argument.text);
  return std::nullopt;
}

bool appendValue(std::string& out, const FormatSpecifier& specifier, const FormatArgument& argument) {
  switch (specifier.conversion) {
    case 's':
      appendAsString(out, argument);
      return true;
    case 'b':
      out += argument.type.is(TypeKind::kBoolean) && argument.integer == 0 ? "false" : "true";
      return true;
    case 'h': {
      const std::optional<uint32_t> hash = hashCode(argument);
      if (hash) fmt::format_to(std::back_inserter(out), "{:x}", *hash);
      return hash.has_value();
    }
    case 'c':
      // No SQL type becomes a Java character.
      return false;
    case 't':
      return appendFormattedTime(out, specifier.timeField, argument);
    default:
      return appendFormattedNumber(out, specifier, argument);
  }
}

FormatArgument argumentAt(Call& call, size_t index) {
  const Type& type = call.type(index);
  switch (type.physical()) {
    case Physical::kBool:
      return {.type = type, .integer = call.argument<bool>(index)};
    case Physical::kDouble:
      return {.type = type, .floating = call.argument<double>(index)};
    case Physical::kString:
      return {.type = type, .text = fullText(call, index)};
    default:
      return {.type = type, .integer = call.argument<Int128>(index)};
  }
}

Text formatRow(CheckedCall& call, Text text) {
  if (call.isNull(0)) return call.null();
  const auto invalid = [&](Text why) {
    return call.invalidArgument("Invalid format string: {} ({})", text, why);
  };
  const FormatPattern& pattern = call.prepared(text, parseFormatPattern);
  if (!pattern.error.empty()) return invalid(pattern.error);
  std::string& out = call.scratch();
  for (const FormatSpecifier& specifier : pattern.specifiers) {
    out += specifier.before;
    const size_t begin = out.size();
    const size_t index = specifier.argument + 1;
    bool cuts = specifier.conversion == 's' || specifier.conversion == 'b' || specifier.conversion == 'h';
    if (specifier.argument == FormatSpecifier::kNone) {
      out += specifier.conversion == 'n' ? '\n' : '%';
    } else if (index >= call.argumentCount()) {
      return invalid(fmt::format("argument {} is missing", index));
    } else if (call.isNull(index)) {
      out += specifier.conversion == 'b' ? "false" : "null";
      cuts = true;
    } else if (!appendValue(out, specifier, argumentAt(call, index))) {
      return invalid(fmt::format("%{} does not apply to {}", specifier.conversion, call.type(index)));
    }
    if (cuts && specifier.precision != FormatSpecifier::kNone) truncate(out, begin, specifier.precision);
    if (specifier.upperCase) makeUpperCase(out, begin);
    justify(out, begin, specifier);
    if (out.size() > Call::kMaxStringBytes) return call.invalidArgument("Formatted string is too large");
  }
  return call.copy(out.append(pattern.after));
}

void javaFormat(ScalarFunction& function) {
  const std::vector<Type>& types = function.parameterTypes;
  if (types.size() < 2)
    fail(ErrorCode::kSyntaxError, "The 'format' function must have at least two arguments");
  if (!types[0].is(TypeKind::kVarchar)) {
    fail(ErrorCode::kTypeMismatch, "Type of first argument to format() must be VARCHAR (actual: {})",
         types[0]);
  }
  for (const Type& type : types) {
    if (type.isNested() || type.is(TypeKind::kVarbinary)) {
      fail(ErrorCode::kNotSupported, "Type not supported for formatting: {}", type);
    }
  }
  perRow<formatRow>(function);
  function.handlesNulls = true;
}

Text abbreviate(Call& call, int64_t number) {
  constexpr Text kUnits[] = {"", "K", "M", "B", "T", "Q"};
  auto value = static_cast<double>(number);
  size_t unit = 0;
  for (; std::fabs(value) >= 1000 && unit + 1 < std::size(kUnits); ++unit) value /= 1000;
  const int decimals = value < 10 ? 2 : value < 100 ? 1 : 0;
  // The exact value is rounded. The least step outwards makes an exact half go up; no other is that near.
  const long double nudged = std::nextafter(static_cast<long double>(value), 2.0L * value);
  std::string& out = call.scratch();
  fmt::format_to(std::back_inserter(out), "{:.{}f}", nudged, decimals);
  if (decimals > 0) out.resize(out.find_last_not_of('0') + 1);
  if (out.ends_with('.')) out.pop_back();
  return call.copy(out.append(kUnits[unit]));
}

Text abbreviateDouble(Call& call, double number) {
  if (std::fabs(number) >= 0x1p63) return abbreviate(call, number < 0 ? INT64_MIN : INT64_MAX);
  return abbreviate(call, std::isnan(number) ? 0 : static_cast<int64_t>(number));
}

}  // namespace

void registerFormatFunctions(FunctionRegistry& registry) {
  registry.scalar("format",
                  {"The other arguments laid out by the first, a format string of Java's Formatter.",
                   "format('%s: %,.2f', 'total', 1234.5)", "total: 1,234.50"},
                  {{"(any...) -> varchar", javaFormat}});
  registry.scalar(
      "format_number",
      {"A number to about three digits, with a unit from K to Q.", "format_number(123456)", "123K"},
      {{"(bigint) -> varchar", perRow<abbreviate>}, {"(double) -> varchar", perRow<abbreviateDouble>}});
}

}  // namespace rubato
