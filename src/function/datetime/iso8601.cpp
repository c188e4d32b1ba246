#include "function/datetime/temporal.h"
#include "function/datetime/time_pattern.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using namespace datetime;

using Text = std::string_view;

// "2024", "2024-02", "2024-02-29", "2024-060", "2024-W09" or "2024-W09-4".
bool readDate(TextCursor& text, ParsedFields& fields) {
  const bool inWeeks = text.rest().find_first_of("Ww") != Text::npos;
  if (!readNumber(text, inWeeks ? Field::kWeekYear : Field::kYear, 9, fields)) return false;
  if (inWeeks) {
    return text.takeInAnyCase("-W") && readNumber(text, Field::kWeek, 2, fields) &&
           (!text.take('-') || readNumber(text, Field::kDayOfWeek, 1, fields));
  }
  if (!text.take('-')) return true;
  if (TextCursor(text).takeDigits().size() == 3) return readNumber(text, Field::kDayOfYear, 3, fields);
  return readNumber(text, Field::kMonth, 2, fields) &&
         (!text.take('-') || readNumber(text, Field::kDay, 2, fields));
}

// "13", "13:05" or "13:05:09"; whichever field is last may have a fraction.
bool readTime(TextCursor& text, ParsedFields& fields) {
  if (!readNumber(text, Field::kHour, 2, fields)) return false;
  int64_t unit = kMillisPerHour;
  for (const Field field : {Field::kMinute, Field::kSecond}) {
    if (!text.take(':')) break;
    if (!readNumber(text, field, 2, fields)) return false;
    unit /= 60;
  }
  if (!text.take('.') && !text.take(',')) return true;
  const Text digits = text.takeDigits(9);
  const int64_t millis = TextCursor::fractionOf(digits, 9) * unit / 1'000'000'000;
  if (unit > kMillisPerMinute) fields.set(Field::kMinute, millis / kMillisPerMinute);
  if (unit > kMillisPerSecond) fields.set(Field::kSecond, millis / kMillisPerSecond % 60);
  fields.set(Field::kMillisecond, millis % kMillisPerSecond);
  return !digits.empty();
}

bool readDateAndTime(TextCursor& text, ParsedFields& fields) {
  const bool timeOnly = text.takeInAnyCase("T");
  if (!timeOnly && !readDate(text, fields)) return false;
  if (!timeOnly && !text.takeInAnyCase("T")) return true;
  const bool hasTime = timeOnly || (!text.done() && isAsciiDigit(text.rest()[0]));
  return (!hasTime || readTime(text, fields)) && (text.done() || readOffset(text, fields));
}

NoValue failUnreadable(CheckedCall& call, Text text) {
  return call.invalidArgument(R"(Invalid format: "{}" is not an ISO 8601 {})", text,
                              call.resultType().is(TypeKind::kDate) ? "date" : "timestamp");
}

int64_t fromIsoDate(CheckedCall& call, Text text) {
  TextCursor cursor(text);
  ParsedFields fields;
  const auto millis = readDate(cursor, fields) && cursor.done() ? fields.clockMillis() : std::nullopt;
  if (!millis) return failUnreadable(call, text);
  const int64_t days = *millis / kMillisPerDay;
  return days == static_cast<int32_t>(days) ? days : failOutOfRange(call);
}

Int128 fromIsoTimestamp(CheckedCall& call, Text text) {
  TextCursor cursor(text);
  ParsedFields fields;
  const auto time =
      readDateAndTime(cursor, fields) && cursor.done() ? fields.zoned(call.session().zone) : std::nullopt;
  return time ? time->pack() : failUnreadable(call, text);
}

// Only "2024-02-29T13:05", with seconds and their fraction if wanted.
std::optional<Timestamp> takeStrictClock(TextCursor& text) {
  const auto takeField = [&](Text before, Field field, size_t digits, ParsedFields& fields) {
    return text.takeInAnyCase(before) && TextCursor(text).takeDigits().size() == digits &&
           readNumber(text, field, digits, fields);
  };
  ParsedFields fields;
  const bool hasSign = text.rest().starts_with('+') || text.rest().starts_with('-');
  if (!(hasSign ? readNumber(text, Field::kYear, 9, fields) : takeField("", Field::kYear, 4, fields)) ||
      !takeField("-", Field::kMonth, 2, fields) || !takeField("-", Field::kDay, 2, fields) ||
      !takeField("T", Field::kHour, 2, fields) || !takeField(":", Field::kMinute, 2, fields)) {
    return std::nullopt;
  }
  const bool hasSeconds = text.rest().starts_with(':');
  if (hasSeconds && !takeField(":", Field::kSecond, 2, fields)) return std::nullopt;
  const int64_t picos = hasSeconds && text.take('.') ? TextCursor::fractionOf(text.takeDigits(9), 12) : 0;
  const std::optional<ZonedTimestamp> whole = fields.zoned(kUtcZone);
  if (!whole) return std::nullopt;
  return Timestamp::fromPicos(whole->instant.toPicos() + picos);
}

// After an offset, a region may follow in square brackets.
Int128 fromIsoNanos(CheckedCall& call, Text text) {
  TextCursor cursor(text);
  const std::optional<Timestamp> clock = takeStrictClock(cursor);
  if (!clock) return failUnreadable(call, text);
  if (cursor.done()) return ZonedTimestamp::atFirstShowing(*clock, call.session().zone).pack();
  const size_t offsetSize = std::min(cursor.rest().find('['), cursor.rest().size());
  ParsedFields fields;
  if ((offsetSize != 1 && offsetSize != Text("+05:30").size()) || !readOffset(cursor, fields)) {
    return failUnreadable(call, text);
  }
  const Text region = cursor.rest();
  const bool bracketed = region.starts_with('[') && region.ends_with(']');
  const auto zone = bracketed ? findZone(region.substr(1, region.size() - 2)) : zoneOfOffset(*fields.offset);
  if (!zone || !(bracketed || region.empty())) return failUnreadable(call, text);
  return ZonedTimestamp{plusSeconds(*clock, -60 * *fields.offset), *zone}.pack();
}

Text dateToIso(Call& call, int64_t days) {
  std::string& text = call.scratch();
  appendIntegerText(text, call.type(0), days);
  return call.copy(Text(text).substr(text.starts_with('+')));
}

std::string& clockToIso(Call& call, Timestamp clock) {
  std::string& text = call.scratch();
  appendTimestampText(text, clock, call.type(0).precision(), 'T');
  return text;
}

Text timestampToIso(Call& call, Timestamp time) { return call.copy(clockToIso(call, time)); }

Text zonedToIso(CheckedCall& call, Int128 stored) {
  const ZonedTimestamp time = ZonedTimestamp::unpack(stored);
  const int64_t offset = time.offset();
  if (offset % 60 != 0) {
    return call.fail(ErrorCode::kInvalidArguments,
                     "Timezone with non-zero seconds offset cannot be rendered as ISO8601: {}",
                     zoneName(time.zone));
  }
  std::string& text = clockToIso(call, plusSeconds(time.instant, offset));
  if (offset == 0) return call.copy(text += 'Z');
  appendOffset(text, offset);
  return call.copy(text);
}

}  // namespace

void registerIso8601(FunctionRegistry& registry) {
  registry.scalar("to_iso8601",
                  {"Prints in ISO 8601.", "to_iso8601(TIMESTAMP '2024-02-29 13:05 Europe/Paris')",
                   "2024-02-29T13:05:00+01:00"},
                  {{"(date) -> varchar(16)", perRow<dateToIso>},
                   {"(timestamp(p)) -> varchar(22 + min(p, 1) + p)", perRow<timestampToIso>},
                   {"(timestamp(p) with time zone) -> varchar(28 + min(p, 1) + p)", perRow<zonedToIso>}});
  registry.scalar(
      "from_iso8601_date",
      {"Reads an ISO 8601 calendar, week or ordinal date.", "from_iso8601_date('2024-W09-4')", "2024-02-29"},
      {{"(varchar) -> date", perRow<fromIsoDate>}});
  registry.scalar("from_iso8601_timestamp",
                  {"Reads ISO 8601; the time and the offset are optional.",
                   "from_iso8601_timestamp('2024-02-29T13+01')", "2024-02-29 13:00:00.000 +01:00"},
                  {{"(varchar) -> timestamp(3) with time zone", inSessionZone<fromIsoTimestamp>}});
  registry.scalar(
      "from_iso8601_timestamp_nanos",
      {"Reads a full ISO 8601 date and time to the nanosecond.",
       "from_iso8601_timestamp_nanos('2024-02-29T13:05:09.123456789Z')", "2024-02-29 13:05:09.123456789 UTC"},
      {{"(varchar) -> timestamp(9) with time zone", inSessionZone<fromIsoNanos>}});
}

}  // namespace rubato
