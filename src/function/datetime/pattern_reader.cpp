#include "function/datetime/time_pattern.h"

namespace rubato::datetime {
namespace {

struct Range {
  int64_t min;
  int64_t max;
};

constexpr int64_t kMaxYear = 292'000'000;
// In the order of Field.
constexpr std::array<Range, kFieldCount> kRanges = {{{0, 1},
                                                     {0, kMaxYear / 100},
                                                     {1, kMaxYear},
                                                     {-kMaxYear, kMaxYear},
                                                     {-kMaxYear, kMaxYear},
                                                     {1, 12},
                                                     {1, 53},
                                                     {1, 366},
                                                     {1, 31},
                                                     {1, 7},
                                                     {0, 1},
                                                     {0, 23},
                                                     {1, 24},
                                                     {0, 11},
                                                     {1, 12},
                                                     {0, 59},
                                                     {0, 59},
                                                     {0, 999}}};

// The year of a text that starts with a month, week or day.
constexpr int64_t kDefaultYear = 2000;

int64_t mondayOf(int64_t days) { return days - dayOfWeek(days) + 1; }
int64_t firstMondayOf(int64_t weekYear) { return mondayOf(toDays({weekYear, 1, 4})); }
int64_t weeksIn(int64_t weekYear) { return (firstMondayOf(weekYear + 1) - firstMondayOf(weekYear)) / 7; }

// Changes one field of a date. Nothing if the larger fields leave no room for the value.
std::optional<int64_t> withField(int64_t days, Field field, int64_t value) {
  const CivilDate date = toCivil(days);
  const auto inYear = [&](int64_t year) { return addMonths(days, 12 * (year - date.year)); };
  const auto moved = [&](int64_t by, int64_t max) {
    return value <= max ? std::optional(days + by) : std::nullopt;
  };
  switch (field) {
    case Field::kEra:
      return (date.year > 0) == (value == 1) ? days : inYear(-date.year);
    case Field::kCentury:
      return inYear(value * 100 + std::abs(date.year) % 100);
    case Field::kYearOfEra:
      return inYear(date.year > 0 ? value : 1 - value);
    case Field::kYear:
      return inYear(value);
    case Field::kWeekYear:
      return firstMondayOf(value) + 7 * (std::min(weekOfYear(days), weeksIn(value)) - 1) + dayOfWeek(days) -
             1;
    case Field::kMonth:
      return addMonths(days, value - date.month);
    case Field::kWeek:
      return moved(7 * (value - weekOfYear(days)), weeksIn(yearOfWeek(days)));
    case Field::kDayOfYear:
      return moved(value - dayOfYear(days), 365 + isLeapYear(date.year));
    case Field::kDay:
      return moved(value - date.day, daysInMonth(date.year, date.month));
    default:
      return days + value - dayOfWeek(days);
  }
}

// The first day that has the same value of a field.
int64_t startOf(Field field, int64_t days) {
  const CivilDate date = toCivil(days);
  switch (field) {
    case Field::kCentury:
      return toDays({date.year / 100 * 100, 1, 1});
    case Field::kYearOfEra:
    case Field::kYear:
      return toDays({date.year, 1, 1});
    case Field::kWeekYear:
      return firstMondayOf(yearOfWeek(days));
    case Field::kMonth:
      return days - date.day + 1;
    case Field::kWeek:
      return mondayOf(days);
    default:
      return days;
  }
}

// Other than two digits, where the pattern allows them, are the year itself.
bool readTwoDigitYear(TextCursor& text, const PatternPart& part, ParsedFields& fields) {
  TextCursor ahead = text;
  if (ahead.takeDigits(part.read).size() != 2)
    return part.read > 2 && readNumber(text, part.field, part.read, fields);
  fields.set(part.field, part.firstYear + floorMod(*text.takeUpTo(2) - part.firstYear, 100));
  return true;
}

bool readName(TextCursor& text, Field field, ParsedFields& fields) {
  const auto [names, first] = namesOf(field);
  for (size_t i = 0; i < names.size(); ++i) {
    if (!text.takeInAnyCase(names[i].substr(0, 3))) continue;
    if (names[i].size() > 3) text.takeInAnyCase(names[i].substr(3));
    fields.set(field, first + static_cast<int64_t>(i));
    return true;
  }
  return false;
}

bool readFraction(TextCursor& text, size_t maxDigits, ParsedFields& fields) {
  const std::string_view digits = text.takeDigits(maxDigits);
  fields.set(Field::kMillisecond, TextCursor::fractionOf(digits, 3));
  return !digits.empty();
}

// The longest name that the text starts with.
bool readZoneId(TextCursor& text, ParsedFields& fields) {
  const std::string_view rest = text.rest();
  if (rest.empty() || rest[0] < 'A') return false;
  for (size_t size = std::min({rest.find(' '), rest.size(), kMaxZoneNameSize}); size > 1; --size) {
    fields.zone = findZone(rest.substr(0, size));
    if (fields.zone) return text.take(rest.substr(0, size));
  }
  return false;
}

bool readZoneAbbreviation(TextCursor& text, ParsedFields& fields) {
  constexpr std::pair<std::string_view, std::string_view> kZones[] = {{"UTC", "UTC"},
                                                                      {"UT", "UTC"},
                                                                      {"GMT", "UTC"},
                                                                      {"EST", "America/New_York"},
                                                                      {"EDT", "America/New_York"},
                                                                      {"CST", "America/Chicago"},
                                                                      {"CDT", "America/Chicago"},
                                                                      {"MST", "America/Denver"},
                                                                      {"MDT", "America/Denver"},
                                                                      {"PST", "America/Los_Angeles"},
                                                                      {"PDT", "America/Los_Angeles"}};
  for (const auto& [abbreviation, name] : kZones) {
    if (!text.take(abbreviation)) continue;
    fields.zone = findZone(name);
    return fields.zone.has_value();
  }
  return false;
}

bool readPart(TextCursor& text, const PatternPart& part, ParsedFields& fields) {
  switch (part.style) {
    case Style::kLiteral:
      return text.takeInAnyCase(part.text);
    case Style::kNumber:
      return readNumber(text, part.field, part.read, fields);
    case Style::kTwoDigitYear:
      return readTwoDigitYear(text, part, fields);
    case Style::kShortName:
    case Style::kFullName:
      return readName(text, part.field, fields);
    case Style::kFraction:
      return readFraction(text, part.read, fields);
    case Style::kOffset:
      return readOffset(text, fields);
    case Style::kZoneId:
      return readZoneId(text, fields);
    default:
      return readZoneAbbreviation(text, fields);
  }
}

}  // namespace

void ParsedFields::set(Field field, int64_t value) {
  const auto index = static_cast<size_t>(field);
  values_[index] = value;
  present_ |= bit(field);
  inRange_ &= value >= kRanges[index].min && value <= kRanges[index].max;
}

std::optional<int64_t> ParsedFields::days() const {
  const uint32_t ofDate = present_ & (bit(Field::kHalfDay) - 1);
  if (ofDate == (bit(Field::kYear) | bit(Field::kMonth) | bit(Field::kDay))) {
    const CivilDate date{get(Field::kYear), static_cast<int32_t>(get(Field::kMonth)),
                         static_cast<int32_t>(get(Field::kDay))};
    return date.day <= daysInMonth(date.year, date.month) ? std::optional(toDays(date)) : std::nullopt;
  }
  ParsedFields all = *this;
  if (ofDate != 0 && (ofDate & (bit(Field::kMonth) - 1)) == 0) all.set(Field::kYear, kDefaultYear);
  // The second pass restores a large field that a smaller one has disturbed, as a week may a year.
  std::optional<int64_t> days = 0;
  for (const bool firstPass : {true, false}) {
    for (size_t index = 0; index < static_cast<size_t>(Field::kHalfDay); ++index) {
      const auto field = static_cast<Field>(index);
      if (!all.has(field)) continue;
      days = withField(*days, field, all.get(field));
      if (!days) return std::nullopt;
      if (firstPass || all.present_ >> index == 1) days = startOf(field, *days);
    }
  }
  return days;
}

int64_t ParsedFields::millisOfDay() const {
  int64_t hour = get(Field::kHour, get(Field::kClockHour, 12 * get(Field::kHalfDay))) % 24;
  hour = hour / 12 * 12 + get(Field::kHourOfHalfDay, get(Field::kClockHourOfHalfDay, hour)) % 12;
  return hour * kMillisPerHour + get(Field::kMinute) * kMillisPerMinute +
         get(Field::kSecond) * kMillisPerSecond + get(Field::kMillisecond);
}

std::optional<int64_t> ParsedFields::clockMillis() const {
  const std::optional<int64_t> date = inRange_ ? days() : std::nullopt;
  if (!date) return std::nullopt;
  return *date * kMillisPerDay + millisOfDay();
}

std::optional<ZonedTimestamp> ParsedFields::zoned(ZoneId defaultZone) const {
  const std::optional<int64_t> millis = clockMillis();
  const std::optional<ZoneId> shownIn = offset ? zoneOfOffset(*offset) : zone.value_or(defaultZone);
  if (!millis || !shownIn || !ZonedTimestamp::isInRange(Int128{*millis} * kMicrosPerMilli))
    return std::nullopt;
  const Timestamp clock{*millis * kMicrosPerMilli};
  const std::optional<int64_t> seconds = strictOffset(*shownIn, wholeSeconds(clock));
  if (!seconds) return std::nullopt;
  return ZonedTimestamp{plusSeconds(clock, -*seconds), *shownIn};
}

bool readPattern(TextCursor& text, const TimePattern& pattern, ParsedFields& fields) {
  return std::ranges::all_of(pattern.parts,
                             [&](const PatternPart& part) { return readPart(text, part, fields); });
}

bool readNumber(TextCursor& text, Field field, size_t maxDigits, ParsedFields& fields) {
  constexpr size_t kDigitsOfInt64 = 18;
  const bool negative = kRanges[static_cast<size_t>(field)].min < 0 && text.takeSign();
  const std::optional<int64_t> number = text.takeUpTo(std::min(maxDigits, kDigitsOfInt64));
  if (number) fields.set(field, negative ? -*number : *number);
  return number.has_value();
}

bool readOffset(TextCursor& text, ParsedFields& fields) {
  if (text.takeInAnyCase("Z")) {
    fields.offset = 0;
    return true;
  }
  const bool negative = text.take('-');
  if (!negative && !text.take('+')) return false;
  const auto takeTwoDigits = [&] { return TextCursor(text.takeDigits(2)).takeNumber(2, 2); };
  const std::optional<int64_t> hours = takeTwoDigits();
  const bool separated = text.take(':');
  const bool hasMinutes = separated || (!text.done() && isAsciiDigit(text.rest()[0]));
  const std::optional<int64_t> minutes = hasMinutes ? takeTwoDigits() : 0;
  if (!hours || !minutes || *minutes > 59) return false;
  // A zone has no seconds.
  text.take(separated ? ":00" : "00");
  fields.offset = (negative ? -1 : 1) * (*hours * 60 + *minutes);
  return true;
}

}  // namespace rubato::datetime
