#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "type/decimal.h"
#include "type/value_text.h"

namespace rubato {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

// Takes pieces off the front of a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  // Takes a sign if there is one, and says whether it is a minus.
  bool takeSign() { return !take('+') && take('-'); }
  std::string_view takeDigits() {
    size_t count = 0;
    while (count < rest_.size() && isDigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return digits;
  }
  std::optional<int64_t> takeNumber(size_t minDigits, size_t maxDigits) {
    const std::string_view digits = takeDigits();
    if (digits.size() < minDigits || digits.size() > maxDigits) return std::nullopt;
    int64_t number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return number;
  }

 private:
  std::string_view rest_;
};

std::optional<int64_t> takeDate(Cursor& cursor, size_t minYearDigits) {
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
bool takeTime(Cursor& cursor, ParsedTimestamp& timestamp) {
  const auto hour = cursor.takeNumber(1, 2);
  const auto minute = cursor.take(':') ? cursor.takeNumber(1, 2) : std::nullopt;
  const bool hasSeconds = cursor.take(':');
  const auto second = hasSeconds ? cursor.takeNumber(1, 2) : 0;
  if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) return false;
  int64_t picos = 0;
  if (hasSeconds && cursor.take('.')) {
    const std::string_view fraction = cursor.takeDigits();
    if (fraction.empty()) return false;
    for (size_t i = 0; i < 12; ++i) picos = picos * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
    timestamp.precision = static_cast<int32_t>(fraction.size());
  }
  timestamp.value.micros +=
      ((*hour * 60 + *minute) * 60 + *second) * kMicrosPerSecond + picos / kPicosPerMicro;
  timestamp.value.picos = picos % kPicosPerMicro;
  return true;
}

// "+01:00", "UTC", "Europe/Paris". Only the form is checked, not that such a place exists.
bool hasFormOfZone(std::string_view zone) {
  if (zone == "Z" || zone == "UT" || zone == "UTC" || zone == "GMT") return true;
  Cursor cursor(zone);
  if (!cursor.take('+') && !cursor.take('-')) {
    return zone[0] >= 'A' && zone.find('/') != std::string_view::npos &&
           zone.find(' ') == std::string_view::npos;
  }
  const auto hours = cursor.takeNumber(1, 2);
  const auto minutes = cursor.take(':') ? cursor.takeNumber(2, 2) : 0;
  return hours && minutes && cursor.done() && *minutes < 60 && *hours * 60 + *minutes <= 14 * 60;
}

template <typename Float>
std::optional<double> parseUnsignedFloating(std::string_view text) {
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (text == "Infinity") return std::numeric_limits<double>::infinity();
  if (text.empty() || !(isDigit(text[0]) || text[0] == '.')) return std::nullopt;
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
  Cursor cursor(trimBlanks(text));
  const bool negative = cursor.takeSign();
  const auto size = type.is(TypeKind::kReal) ? parseUnsignedFloating<float>(cursor.rest())
                                             : parseUnsignedFloating<double>(cursor.rest());
  return size && negative && !std::isnan(*size) ? -*size : size;
}

std::optional<ParsedDecimal> parseDecimal(std::string_view text, int32_t scale) {
  Cursor cursor(text);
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
  Cursor cursor(trimBlanks(text));
  const auto days = takeDate(cursor, 1);
  if (!days || !cursor.done() || *days != static_cast<int32_t>(*days)) return std::nullopt;
  return days;
}

std::optional<ParsedTimestamp> parseTimestamp(std::string_view text) {
  Cursor cursor(trimBlanks(text));
  const auto days = takeDate(cursor, 4);
  if (!days || std::abs(*days) >= Timestamp::kMaxDays) return std::nullopt;
  ParsedTimestamp result{.value = {*days * kMicrosPerDay}};
  if (cursor.take(' ') && isDigit(cursor.rest().front()) && !takeTime(cursor, result)) return std::nullopt;
  result.zone = trimBlanks(cursor.rest());
  if (!result.zone.empty() && !hasFormOfZone(result.zone)) return std::nullopt;
  return result;
}

}  // namespace rubato
