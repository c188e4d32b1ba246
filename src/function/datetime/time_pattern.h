#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "type/text_cursor.h"
#include "type/time_zone.h"

// Patterns for printing and reading times. Three dialects compile to one form, which behaves as Joda-Time,
// the library behind Trino's functions, does in English.
namespace rubato::datetime {

// Those of a date are in the order in which a reader applies them.
enum class Field : uint8_t {
  kEra,
  kCentury,
  kYearOfEra,
  kYear,
  kWeekYear,
  kMonth,
  kWeek,
  kDayOfYear,
  kDay,
  kDayOfWeek,
  kHalfDay,
  kHour,                // 0 to 23
  kClockHour,           // 1 to 24
  kHourOfHalfDay,       // 0 to 11
  kClockHourOfHalfDay,  // 1 to 12
  kMinute,
  kSecond,
  kMillisecond,
};
inline constexpr size_t kFieldCount = static_cast<size_t>(Field::kMillisecond) + 1;

enum class Style : uint8_t {
  kLiteral,
  kNumber,
  kTwoDigitYear,
  kShortName,
  kFullName,
  kFraction,
  kOffset,
  kZoneId,
  kZoneAbbreviation,
  kZoneTitle,
};

struct PatternPart {
  Style style = Style::kLiteral;
  Field field = Field::kYear;
  // Digits printed at least, and read at most.
  size_t printed = 0;
  size_t read = 0;
  // The first of the hundred years that two digits stand for.
  int64_t firstYear = 0;
  // A literal, or what stands between an offset's hours and minutes.
  std::string text;
};

struct TimePattern {
  std::vector<PatternPart> parts;
  // Why the pattern cannot be used, if it cannot.
  std::string error;
  bool hasZone = false;
  size_t maxPrintedSize = 0;
};

// ---- time_pattern.cpp ----

// "yyyy-MM-dd"
TimePattern compileJoda(std::string_view text);
// "%Y-%m-%d"
TimePattern compileMySql(std::string_view text);
// "yyyy-mm-dd"
TimePattern compileTeradata(std::string_view text);

// The names of a field's values, from that of `first` on. A short name is the first three letters.
struct FieldNames {
  std::span<const std::string_view> names;
  int64_t first;
};
FieldNames namesOf(Field field);

// ---- pattern_printer.cpp ----

// Prints to the millisecond, and returns the end. Null if the zone lacks a kind of name that the pattern has.
char* printTime(char* out, const TimePattern& pattern, const ZonedTimestamp& time);

// ---- pattern_reader.cpp ----

// What a text says of a time.
class ParsedFields {
 public:
  // In minutes.
  std::optional<int64_t> offset;
  std::optional<ZoneId> zone;

  void set(Field field, int64_t value);
  // Fields that are missing are those of 1970-01-01 00:00. Nothing if one is out of range.
  std::optional<int64_t> clockMillis() const;
  // Nothing also for a time that its zone skips.
  std::optional<ZonedTimestamp> zoned(ZoneId defaultZone) const;

 private:
  static constexpr uint32_t bit(Field field) { return 1U << static_cast<size_t>(field); }
  bool has(Field field) const { return present_ & bit(field); }
  int64_t get(Field field, int64_t otherwise = 0) const {
    return has(field) ? values_[static_cast<size_t>(field)] : otherwise;
  }
  std::optional<int64_t> days() const;
  int64_t millisOfDay() const;

  std::array<int64_t, kFieldCount> values_;
  uint32_t present_ = 0;
  bool inRange_ = true;
};

// These return false if the text does not match.
bool readPattern(TextCursor& text, const TimePattern& pattern, ParsedFields& fields);
bool readNumber(TextCursor& text, Field field, size_t maxDigits, ParsedFields& fields);
// "Z", "+05", "+0530" or "+05:30".
bool readOffset(TextCursor& text, ParsedFields& fields);

}  // namespace rubato::datetime
