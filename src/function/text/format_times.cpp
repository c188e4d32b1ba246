#include <optional>

#include "base/error.h"
#include "function/datetime/time_pattern.h"
#include "function/text/java_format.h"
#include "type/time_zone.h"
#include "type/value_text.h"

namespace rubato {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

// What Java's temporal class for the type has.
struct Temporal {
  std::optional<int64_t> days;
  std::optional<int64_t> nanosOfDay;
  std::optional<ZonedTimestamp> zoned;
};

Temporal temporalOf(Timestamp clock) {
  clock = clock.rounded(9);
  return {clock.days(), picosOfDay(clock) / 1000};
}

Temporal temporalOf(const FormatArgument& argument) {
  const auto narrow = static_cast<int64_t>(argument.integer);
  switch (argument.type.kind()) {
    case TypeKind::kDate:
      return {.days = narrow};
    case TypeKind::kTime:
      return {.nanosOfDay = roundedTimeOfDay(narrow, 9) / 1000};
    case TypeKind::kTimestamp:
      return temporalOf(argument.type.physical() == Physical::kInt64
                            ? Timestamp{narrow}
                            : Timestamp::fromPicos(argument.integer));
    case TypeKind::kTimestampWithZone: {
      const ZonedTimestamp zoned = ZonedTimestamp::unpack(argument.integer);
      Temporal temporal = temporalOf(zoned.clock());
      temporal.zoned = zoned;
      return temporal;
    }
    default:
      return {};
  }
}

bool appendPadded(std::string& out, int64_t value, int digits) {
  fmt::format_to(std::back_inserter(out), "{:0{}}", value, digits);
  return true;
}

bool appendName(std::string& out, datetime::Field field, int64_t value, bool whole) {
  const auto [names, first] = datetime::namesOf(field);
  out += whole ? names[value - first] : names[value - first].substr(0, 3);
  return true;
}

bool appendDateField(std::string& out, char field, int64_t days) {
  const CivilDate date = toCivil(days);
  const int64_t yearOfEra = date.year > 0 ? date.year : 1 - date.year;
  switch (field) {
    case 'B':
    case 'b':
    case 'h':
      return appendName(out, datetime::Field::kMonth, date.month, field == 'B');
    case 'A':
    case 'a':
      return appendName(out, datetime::Field::kDayOfWeek, dayOfWeek(days), field == 'A');
    case 'C':
      return appendPadded(out, yearOfEra / 100, 2);
    case 'Y':
      return appendPadded(out, yearOfEra, 4);
    case 'y':
      return appendPadded(out, yearOfEra % 100, 2);
    case 'j':
      return appendPadded(out, days - toDays({date.year, 1, 1}) + 1, 3);
    case 'm':
      return appendPadded(out, date.month, 2);
    case 'd':
    case 'e':
      return appendPadded(out, date.day, field == 'd' ? 2 : 1);
    default:
      return false;
  }
}

bool appendClockField(std::string& out, char field, int64_t nanos) {
  const int64_t seconds = nanos / kNanosPerSecond;
  const int64_t hour = seconds / 3600;
  switch (field) {
    case 'H':
    case 'k':
      return appendPadded(out, hour, field == 'H' ? 2 : 1);
    case 'I':
    case 'l':
      return appendPadded(out, (hour + 11) % 12 + 1, field == 'I' ? 2 : 1);
    case 'M':
      return appendPadded(out, seconds / 60 % 60, 2);
    case 'S':
      return appendPadded(out, seconds % 60, 2);
    case 'L':
      return appendPadded(out, nanos % kNanosPerSecond / 1'000'000, 3);
    case 'N':
      return appendPadded(out, nanos % kNanosPerSecond, 9);
    case 'p':
      out += hour < 12 ? "am" : "pm";
      return true;
    case 'P':
      return appendName(out, datetime::Field::kHalfDay, hour / 12, true);
    default:
      return false;
  }
}

bool appendZoneField(std::string& out, char field, const ZonedTimestamp& time) {
  switch (field) {
    case 'z':
      appendOffset(out, time.offset(), "");
      return true;
    case 'Z':
      appendZoneName(out, time.zone);
      return true;
    case 's':
      return appendPadded(out, wholeSeconds(time.instant), 1);
    case 'Q':
      return appendPadded(out, floorDiv(time.instant.micros, kMicrosPerMilli), 1);
    default:
      return false;
  }
}

// Letters are fields, and anything else is itself.
bool appendFields(std::string& out, std::string_view fields, const Temporal& time) {
  for (const char field : fields) {
    if (field < 'A') {
      out += field;
    } else if (!(time.days && appendDateField(out, field, *time.days)) &&
               !(time.nanosOfDay && appendClockField(out, field, *time.nanosOfDay)) &&
               !(time.zoned && appendZoneField(out, field, *time.zoned))) {
      return false;
    }
  }
  return true;
}

void appendJavaClock(std::string& out, const Temporal& time) {
  const int64_t nanos = *time.nanosOfDay % (60 * kNanosPerSecond);
  appendFields(out, nanos == 0 ? "H:M" : nanos % kNanosPerSecond == 0 ? "H:M:S" : "H:M:S.N", time);
  while (nanos % kNanosPerSecond != 0 && out.ends_with("000")) out.resize(out.size() - 3);
}

void appendJavaZone(std::string& out, const ZonedTimestamp& time) {
  const int64_t offset = time.offset();
  if (offset == 0) {
    out += 'Z';
  } else {
    appendOffset(out, offset);
    if (offset % 60 != 0) appendPadded(out += ':', std::abs(offset % 60), 2);
  }
  if (time.zone == kUtcZone || time.zone >= kFirstRegion) out += '[' + zoneName(time.zone) + ']';
}

}  // namespace

bool appendFormattedTime(std::string& out, char field, const FormatArgument& argument) {
  constexpr std::pair<char, std::string_view> kComposites[] = {{'R', "H:M"},     {'T', "H:M:S"},
                                                               {'r', "I:M:S P"}, {'D', "m/d/y"},
                                                               {'F', "Y-m-d"},   {'c', "a b d H:M:S Z Y"}};
  std::string_view fields(&field, 1);
  for (const auto& [name, parts] : kComposites) {
    if (name == field) fields = parts;
  }
  return appendFields(out, fields, temporalOf(argument));
}

bool appendJavaTime(std::string& out, const FormatArgument& argument) {
  const Temporal time = temporalOf(argument);
  if (time.days) appendIntegerText(out, Type::date(), *time.days);
  if (time.days && time.nanosOfDay) out += 'T';
  if (time.nanosOfDay) appendJavaClock(out, time);
  if (time.zoned) appendJavaZone(out, *time.zoned);
  return time.days || time.nanosOfDay;
}

}  // namespace rubato
