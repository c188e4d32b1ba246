#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "type/decimal.h"
#include "type/text_cursor.h"
#include "type/time_zone.h"
#include "type/value_text.h"

namespace rubato {
namespace {

std::optional<int64_t> takeDate(TextCursor& cursor, size_t minYearDigits) {
  const bool negative = cursor.takeSign();
  const auto year = cursor.takeNumber(minYearDigits, 9);
  const auto month = year && cursor.take('-') ? cursor.takeNumber(1, 2) : std::nullopt;
  const auto day = month && cursor.take('-') ? cursor.takeNumber(1, 2) : std::nullopt;
  if (!day || *month < 1 || *month > 12) return std::nullopt;
  const CivilDate date{negative ? -*year : *year, static_cast<int32_t>(*month), static_cast<int32_t>(*day)};
  if (date.day < 1 || date.day > daysInMonth(date.year, date.month)) return std::nullopt;
  return toDays(date);
}

// Adds "10:00:00.123" or a leading part of it to a timestamp that is at midnight.
bool takeTime(TextCursor& cursor, ParsedTimestamp& timestamp) {
  const auto hour = cursor.takeNumber(1, 2);
  const auto minute = cursor.take(':') ? cursor.takeNumber(1, 2) : std::nullopt;
  const bool hasSeconds = cursor.take(':');
  const auto second = hasSeconds ? cursor.takeNumber(1, 2) : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) return false;
  int64_t picos = 0;
  if (hasSeconds && cursor.take('.')) {
    const std::string_view fraction = cursor.takeDigits();
    if (fraction.empty()) return false;
    picos = (TextCursor::fractionOf(fraction, 13) + 5) / 10;
    timestamp.precision = static_cast<int32_t>(fraction.size());
  }
  timestamp.value.micros +=
      ((*hour * 60 + *minute) * 60 + *second) * kMicrosPerSecond + picos / kPicosPerMicro;
  timestamp.value.picos = picos % kPicosPerMicro;
  return true;
}

template <typename Float>
std::optional<double> parseUnsignedFloating(std::string_view text) {
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (text == "Infinity") return std::numeric_limits<double>::infinity();
  if (text.empty() || !(isAsciiDigit(text[0]) || text[0] == '.')) return std::nullopt;
  // Java also reads its own literals: "1.5f" and "0x1p3".
  if (std::string_view("dDfF").find(text.back()) != std::string_view::npos) text.remove_suffix(1);
  const char* begin = text.data();
  const char* end = begin + text.size();
  const bool hex = (text.starts_with("0x") || text.starts_with("0X")) &&
                   text.find_first_of("pP") != std::string_view::npos;
  Float value = 0;
  const char* stop = hex ? std::from_chars(begin + 2, end, value, std::chars_format::hex).ptr
                         : fast_float::from_chars(begin, end, value).ptr;
  if (stop != end) return std::nullopt;
  return value;
}

// The number whose digits are `whole` and then `fraction`, cut or extended to `kept` digits and rounded.
ParsedDecimal roundDigits(std::string_view whole, std::string_view fraction, int64_t kept) {
  const auto count = static_cast<int64_t>(whole.size() + fraction.size());
  const auto digit = [&](size_t i) {
    return (i < whole.size() ? whole[i] : fraction[i - whole.size()]) - '0';
  };
  Int128 value = 0;
  for (int64_t i = 0; i < kept && (i < count || value != 0); ++i) {
    if (!fitsPrecision(value, Type::kMaxDecimalPrecision - 1)) return {.overflow = true};
    value = value * 10 + (i < count ? digit(i) : 0);
  }
  if (kept >= 0 && kept < count && digit(kept) >= 5) ++value;
  return {.value = value, .overflow = !fitsPrecision(value)};
}

}  // namespace

std::string_view trimBlanks(std::string_view text) {
  const auto isBlank = [](char c) { return static_cast<uint8_t>(c) <= ' '; };
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parseFloating(std::string_view text, const Type& type) {
  TextCursor cursor(trimBlanks(text));
  const bool negative = cursor.takeSign();
  const auto size = type.is(TypeKind::kReal) ? parseUnsignedFloating<float>(cursor.rest())
                                             : parseUnsignedFloating<double>(cursor.rest());
  return size && negative && !std::isnan(*size) ? -*size : size;
}

std::optional<ParsedDecimal> parseDecimal(std::string_view text, int32_t scale) {
  TextCursor cursor(text);
  const bool negative = cursor.takeSign();
  const std::string_view whole = cursor.takeDigits();
  const std::string_view fraction = cursor.take('.') ? cursor.takeDigits() : "";
  if (whole.empty() && fraction.empty()) return std::nullopt;
  int64_t kept = static_cast<int64_t>(whole.size()) + scale;
  if (cursor.take('e') || cursor.take('E')) {
    const bool shrinks = cursor.takeSign();
    const auto exponent = cursor.takeNumber(1, 10);
    if (!exponent) return std::nullopt;
    kept += shrinks ? -*exponent : *exponent;
  }
  if (!cursor.done()) return std::nullopt;
  ParsedDecimal result = roundDigits(whole, fraction, kept);
  if (negative) result.value = -result.value;
  return result;
}

std::optional<int64_t> parseDate(std::string_view text) {
  TextCursor cursor(trimBlanks(text));
  const auto days = takeDate(cursor, 1);
  if (!days || !cursor.done() || *days != static_cast<int32_t>(*days)) return std::nullopt;
  return days;
}

std::optional<ParsedTimestamp> parseTimestamp(std::string_view text) {
  TextCursor cursor(trimBlanks(text));
  const auto days = takeDate(cursor, 4);
  if (!days || std::abs(*days) >= Timestamp::kMaxDays) return std::nullopt;
  ParsedTimestamp result{.value = {*days * kMicrosPerDay}};
  if (cursor.done()) return result;
  if (!cursor.take(' ')) return std::nullopt;
  if (isAsciiDigit(cursor.rest().front()) && !takeTime(cursor, result)) return std::nullopt;
  if (cursor.done()) return result;
  result.zone = findZone(trimBlanks(cursor.rest()));
  return result.zone ? std::optional(result) : std::nullopt;
}

std::optional<ParsedTimestamp> parseTime(std::string_view text) {
  TextCursor cursor(text);
  ParsedTimestamp result;
  if (!takeTime(cursor, result)) return std::nullopt;
  const std::string_view offset = trimBlanks(cursor.rest());
  if (offset.empty()) return result;
  if (offset.size() == std::string_view("+01:00").size() && offset[3] == ':') result.zone = findZone(offset);
  if (!result.zone) return std::nullopt;
  return result;
}

}  // namespace rubato
