#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/int128.h"
#include "type/calendar.h"
#include "type/session_time.h"
#include "type/value.h"

namespace rubato {

// Appends a non-null value as Trino's clients show it. For any type that is physically kBool, kInt64 or
// kInt128: "true", "12.50", "2024-02-29", "2024-02-29 10:00:00.000", "1-2", "3 04:05:06.007".
void appendIntegerText(std::string& out, const Type& type, Int128 value);
void appendTimestampText(std::string& out, Timestamp timestamp, int32_t precision, char separator = ' ');
// As Java prints a double or, for the type real, a float: "1.0", "1.0E7", "NaN", "-Infinity".
void appendDoubleText(std::string& out, const Type& type, double value);

// The size of a finite double as d.ddd times a power of ten: two or more digits, and no needless zeros.
struct ScientificDigits {
  std::string digits;
  int32_t exponent = 0;
};
// In place of a count of digits: the fewest that read back as the same double or float.
inline constexpr int32_t kShortestDouble = 0;
inline constexpr int32_t kShortestFloat = -1;
ScientificDigits scientificDigits(double value, int32_t count = kShortestDouble);
// "1.25E-7"
void appendScientificText(std::string& out, const ScientificDigits& number);

// SQL that gives this value: DATE '2024-02-29', 'it''s', 12.50, NULL.
std::string toSqlLiteral(const Value& value);

// The parsers read what Trino's casts from varchar read, and give nothing for any other text.

// The text without the spaces and control characters around it, as Java trims.
std::string_view trimBlanks(std::string_view text);

// "-12", "+007".
std::optional<int64_t> parseInteger(std::string_view text);
// "-12.5", "1e3", "NaN", "-Infinity". For the type real, rounded to a float.
std::optional<double> parseFloating(std::string_view text, const Type& type);
// "-12.50" or "1.2e3", rounded to a scale. `overflow` is set if it then has more than 38 digits.
struct ParsedDecimal {
  Int128 value = 0;
  bool overflow = false;
};
std::optional<ParsedDecimal> parseDecimal(std::string_view text, int32_t scale);
// "2024-02-29" as days.
std::optional<int64_t> parseDate(std::string_view text);
// "2024-02-29 10:00:00.123"; the time, its seconds and their fraction may be missing.
struct ParsedTimestamp {
  Timestamp value;
  // The digits of the fraction, which `value` has rounded to 12.
  int32_t precision = 0;
  // What follows the time, if anything: "Europe/Paris", "+01:00".
  std::optional<ZoneId> zone;
};
std::optional<ParsedTimestamp> parseTimestamp(std::string_view text);
// "10:00:00.123+01:00" or a leading part of it, as a time of 1970-01-01.
std::optional<ParsedTimestamp> parseTime(std::string_view text);

}  // namespace rubato
