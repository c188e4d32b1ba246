#include "function/datetime/time_pattern.h"

namespace rubato::datetime {
namespace {

// A time, with what several fields need worked out once.
struct Shown {
  ZonedTimestamp time;
  int64_t days;
  CivilDate date;
  uint32_t millis;
};

int64_t valueOf(Field field, const Shown& shown) {
  const int64_t year = shown.date.year;
  const auto hour = [&] { return shown.millis / kMillisPerHour; };
  // clang-format off
  switch (field) {
    case Field::kEra: return year > 0;
    case Field::kCentury: return std::abs(year) / 100;
    case Field::kYearOfEra: return year > 0 ? year : 1 - year;
    case Field::kYear: return year;
    case Field::kWeekYear: return yearOfWeek(shown.days);
    case Field::kMonth: return shown.date.month;
    case Field::kWeek: return weekOfYear(shown.days);
    case Field::kDayOfYear: return dayOfYear(shown.days);
    case Field::kDay: return shown.date.day;
    case Field::kDayOfWeek: return dayOfWeek(shown.days);
    case Field::kHalfDay: return hour() / 12;
    case Field::kHour: return hour();
    case Field::kClockHour: return (hour() + 23) % 24 + 1;
    case Field::kHourOfHalfDay: return hour() % 12;
    case Field::kClockHourOfHalfDay: return (hour() + 11) % 12 + 1;
    case Field::kMinute: return shown.millis / kMillisPerMinute % 60;
    case Field::kSecond: return shown.millis / kMillisPerSecond % 60;
    default: return shown.millis % kMillisPerSecond;
  }
  // clang-format on
}

char* printNumber(char* out, int64_t value, size_t minDigits) {
  if (value < 0) *out++ = '-';
  auto rest = static_cast<uint32_t>(std::abs(value));
  size_t digits = minDigits;
  while (digits < 10 && rest >= static_cast<uint64_t>(kPowersOfTen[digits])) ++digits;
  for (size_t i = digits; i > 0; --i, rest /= 10) out[i - 1] = static_cast<char>('0' + rest % 10);
  return out + digits;
}

char* printText(char* out, std::string_view text) {
  // Most are one separator, which is not worth a call.
  if (text.size() != 1) return std::ranges::copy(text, out).out;
  *out = text[0];
  return out + 1;
}

char* printFraction(char* out, int64_t millis, size_t digits) {
  char* end = printNumber(out, millis, 3);
  if (digits > 3) std::fill(end, out + digits, '0');
  return out + digits;
}

// Empty if the tz database lacks what the part asks for.
std::string zoneText(const PatternPart& part, const ZonedTimestamp& time) {
  std::string text;
  if (part.style == Style::kOffset) {
    appendOffset(text, time.offset(), part.text);
  } else if (part.style == Style::kZoneTitle && time.zone == kUtcZone) {
    text = "Coordinated Universal Time";
  } else if (part.style == Style::kZoneId || time.zone < kFirstRegion) {
    appendZoneName(text, time.zone);
  } else if (part.style == Style::kZoneAbbreviation) {
    text = regionAbbreviationAt(time.zone, wholeSeconds(time.instant));
  }
  return text;
}

char* printPart(char* out, const PatternPart& part, const Shown& shown) {
  if (part.style == Style::kLiteral) return printText(out, part.text);
  if (part.style >= Style::kOffset) {
    const std::string text = zoneText(part, shown.time);
    return text.empty() ? nullptr : printText(out, text);
  }
  const int64_t value = valueOf(part.field, shown);
  if (part.style == Style::kNumber) return printNumber(out, value, part.printed);
  if (part.style == Style::kTwoDigitYear) return printNumber(out, std::abs(value) % 100, 2);
  if (part.style == Style::kFraction) return printFraction(out, value, part.printed);
  const auto [names, first] = namesOf(part.field);
  return printText(out, names[value - first].substr(0, part.style == Style::kShortName ? 3 : SIZE_MAX));
}

}  // namespace

char* printTime(char* out, const TimePattern& pattern, const ZonedTimestamp& time) {
  const Timestamp clock = time.clock();
  const Shown shown{time, clock.days(), toCivil(clock.days()),
                    static_cast<uint32_t>(clock.microsOfDay() / kMicrosPerMilli)};
  for (const PatternPart& part : pattern.parts) {
    out = printPart(out, part, shown);
    if (!out) break;
  }
  return out;
}

}  // namespace rubato::datetime
