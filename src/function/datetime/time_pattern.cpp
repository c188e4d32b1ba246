#include "function/datetime/time_pattern.h"

#include <fmt/format.h>

#include <ctime>

namespace rubato::datetime {
namespace {

constexpr size_t kMaxYearDigits = 9;

PatternPart number(Field field, size_t printed, size_t read = 2) {
  return {.style = Style::kNumber, .field = field, .printed = printed, .read = std::max(printed, read)};
}

PatternPart twoDigitYear(Field field, int64_t firstYear, size_t read = 2) {
  return {.style = Style::kTwoDigitYear, .field = field, .printed = 2, .read = read, .firstYear = firstYear};
}

PatternPart fraction(size_t printed, size_t read) {
  return {.style = Style::kFraction, .field = Field::kMillisecond, .printed = printed, .read = read};
}

PatternPart name(Field field, bool full) { return {full ? Style::kFullName : Style::kShortName, field}; }

void addLiteral(TimePattern& pattern, char c) {
  if (pattern.parts.empty() || pattern.parts.back().style != Style::kLiteral) pattern.parts.emplace_back();
  pattern.parts.back().text += c;
}

TimePattern finished(TimePattern pattern) {
  if (pattern.parts.empty()) pattern.error = "The pattern is empty";
  for (const PatternPart& part : pattern.parts) {
    const bool isZone = part.style >= Style::kOffset;
    pattern.hasZone |= isZone;
    // A year with its sign is as long as any name of a day or month.
    const size_t natural = isZone ? kMaxZoneNameSize : part.style == Style::kLiteral ? 0 : kMaxYearDigits + 1;
    pattern.maxPrintedSize += natural + part.printed + part.text.size();
  }
  return pattern;
}

size_t runLength(std::string_view text) { return std::min(text.find_first_not_of(text[0]), text.size()); }

bool startsWithJodaNumber(std::string_view text) {
  if (text.empty()) return false;
  if (text[0] == 'M') return runLength(text) <= 2;
  return std::string_view("CxyYdhHmsSeDwkK").find(text[0]) != std::string_view::npos;
}

// A year takes as many digits as there are, unless another number follows at once.
PatternPart jodaYear(Field field, size_t count, std::string_view following) {
  const size_t read = startsWithJodaNumber(following) ? count : kMaxYearDigits;
  if (count != 2) return number(field, count, read);
  const int64_t thisYear = toCivil(std::time(nullptr) / kSecondsPerDay).year;
  return twoDigitYear(field == Field::kWeekYear ? field : Field::kYear, thisYear - 80, read);
}

std::optional<PatternPart> jodaPart(char letter, size_t count, std::string_view following) {
  // clang-format off
  switch (letter) {
    case 'G': return name(Field::kEra, true);
    case 'C': return number(Field::kCentury, count, count);
    case 'Y': return jodaYear(Field::kYearOfEra, count, following);
    case 'y': return jodaYear(Field::kYear, count, following);
    case 'x': return jodaYear(Field::kWeekYear, count, following);
    case 'M': return count < 3 ? number(Field::kMonth, count) : name(Field::kMonth, count > 3);
    case 'w': return number(Field::kWeek, count);
    case 'D': return number(Field::kDayOfYear, count, 3);
    case 'd': return number(Field::kDay, count);
    case 'e': return number(Field::kDayOfWeek, count, 1);
    case 'E': return name(Field::kDayOfWeek, count > 3);
    case 'a': return name(Field::kHalfDay, true);
    case 'H': return number(Field::kHour, count);
    case 'k': return number(Field::kClockHour, count);
    case 'K': return number(Field::kHourOfHalfDay, count);
    case 'h': return number(Field::kClockHourOfHalfDay, count);
    case 'm': return number(Field::kMinute, count);
    case 's': return number(Field::kSecond, count);
    case 'S': return fraction(count, count);
    case 'z': return PatternPart{count < 4 ? Style::kZoneAbbreviation : Style::kZoneTitle};
    case 'Z': return PatternPart{.style = count < 3 ? Style::kOffset : Style::kZoneId, .text = count == 2 ? ":" : ""};
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<PatternPart> mySqlPart(char letter) {
  // clang-format off
  switch (letter) {
    case 'Y': return number(Field::kYear, 4);
    case 'y': return twoDigitYear(Field::kYear, 1970);
    case 'x': return number(Field::kWeekYear, 4);
    case 'M': case 'b': return name(Field::kMonth, letter == 'M');
    case 'm': case 'c': return number(Field::kMonth, letter == 'm' ? 2 : 1);
    case 'v': return number(Field::kWeek, 2);
    case 'j': return number(Field::kDayOfYear, 3);
    case 'd': case 'e': return number(Field::kDay, letter == 'd' ? 2 : 1);
    case 'W': case 'a': return name(Field::kDayOfWeek, letter == 'W');
    case 'p': return name(Field::kHalfDay, true);
    case 'H': case 'k': return number(Field::kHour, letter == 'H' ? 2 : 1);
    case 'h': case 'I': case 'l': return number(Field::kClockHourOfHalfDay, letter == 'l' ? 1 : 2);
    case 'i': return number(Field::kMinute, 2);
    case 'S': case 's': return number(Field::kSecond, 2);
    case 'f': return fraction(6, 9);
    default: return std::nullopt;
  }
  // clang-format on
}

void addMySql(TimePattern& pattern, std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      addLiteral(pattern, text[i]);
    } else if (++i == text.size()) {
      return;
    } else if (std::optional<PatternPart> part = mySqlPart(text[i])) {
      pattern.parts.push_back(*std::move(part));
    } else if (text[i] == 'r' || text[i] == 'T') {
      addMySql(pattern, text[i] == 'r' ? "%h:%i:%s %p" : "%H:%i:%s");
    } else {
      if (std::string_view("DUuVwX").find(text[i]) != std::string_view::npos) {
        pattern.error = fmt::format("%{} not supported in date format string", text[i]);
      }
      addLiteral(pattern, text[i]);
    }
  }
}

std::optional<PatternPart> takeTeradataPart(TextCursor& text) {
  if (text.take("yyyy")) return number(Field::kYear, 4);
  if (text.take("yy")) return twoDigitYear(Field::kYear, 2000);
  if (text.take("mm")) return number(Field::kMonth, 2);
  if (text.take("dd")) return number(Field::kDay, 2);
  if (text.take("hh24")) return number(Field::kHour, 2);
  if (text.take("hh")) return number(Field::kClockHourOfHalfDay, 2);
  if (text.take("mi")) return number(Field::kMinute, 2);
  if (text.take("ss")) return number(Field::kSecond, 2);
  return std::nullopt;
}

}  // namespace

TimePattern compileJoda(std::string_view text) {
  TimePattern pattern;
  bool quoted = false;
  for (TextCursor cursor(text); !cursor.done();) {
    const char c = cursor.rest()[0];
    if (cursor.take("''")) {
      addLiteral(pattern, '\'');
    } else if (cursor.take('\'')) {
      quoted = !quoted;
    } else if (quoted || (c | ' ') < 'a' || (c | ' ') > 'z') {
      addLiteral(pattern, c);
      cursor.skip(1);
    } else {
      const std::string_view run = cursor.rest().substr(0, runLength(cursor.rest()));
      cursor.skip(run.size());
      std::optional<PatternPart> part = jodaPart(c, run.size(), cursor.rest());
      if (!part) return {.error = fmt::format("Illegal pattern component: {}", run)};
      pattern.parts.push_back(*std::move(part));
    }
  }
  return finished(std::move(pattern));
}

TimePattern compileMySql(std::string_view text) {
  TimePattern pattern;
  addMySql(pattern, text);
  return finished(std::move(pattern));
}

TimePattern compileTeradata(std::string_view text) {
  TimePattern pattern;
  for (TextCursor cursor(text); !cursor.done();) {
    if (std::optional<PatternPart> part = takeTeradataPart(cursor)) {
      pattern.parts.push_back(*std::move(part));
    } else if (std::string_view(" \r\n\t-/,.;:").find(cursor.rest()[0]) != std::string_view::npos) {
      addLiteral(pattern, cursor.rest()[0]);
      cursor.skip(1);
    } else {
      return {.error = fmt::format("Failed to tokenize string [{}] at offset [{}]", cursor.rest(),
                                   text.size() - cursor.rest().size())};
    }
  }
  return finished(std::move(pattern));
}

FieldNames namesOf(Field field) {
  static constexpr std::string_view kEras[] = {"BC", "AD"};
  static constexpr std::string_view kHalfDays[] = {"AM", "PM"};
  static constexpr std::string_view kDays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                               "Friday", "Saturday", "Sunday"};
  static constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                                 "May",       "June",     "July",     "August",
                                                 "September", "October",  "November", "December"};
  if (field == Field::kEra) return {kEras, 0};
  if (field == Field::kHalfDay) return {kHalfDays, 0};
  return field == Field::kMonth ? FieldNames{kMonths, 1} : FieldNames{kDays, 1};
}

}  // namespace rubato::datetime
