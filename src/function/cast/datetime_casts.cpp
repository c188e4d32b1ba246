// Casts among dates, times and timestamps, and to them from text.
#include "function/cast/casts.h"
#include "function/datetime/temporal.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using namespace datetime;

using Text = std::string_view;

int32_t precisionOf(const Call& call) { return call.resultType().precision(); }
Timestamp startOf(const Call& call) { return {call.session().startMicros}; }

// A time has no date, so the session's zone stands for the offset that it has now.
ZoneId sessionOffset(const Call& call) { return fixedZoneAt(call.session().zone, startOf(call)); }

Timestamp today(const Call& call, int64_t picos) {
  const int64_t days = ZonedTimestamp{startOf(call), call.session().zone}.clock().days();
  return Timestamp::fromPicos(Int128{days} * kPicosPerDay + picos).rounded(precisionOf(call));
}

// ---- to date ----

template <typename From>
int64_t toDate(From timestamp) {
  return clockOf(timestamp).days();
}

// ---- to timestamp ----

// Like Trino's, this cast cannot fail: a date some 292,000 years away becomes the furthest timestamp.
Timestamp dateToTimestamp(int64_t days) {
  return {std::clamp(days, -Timestamp::kMaxDays, Timestamp::kMaxDays) * kMicrosPerDay};
}

template <typename From>
Timestamp toTimestamp(Call& call, From timestamp) {
  return clockOf(timestamp).rounded(precisionOf(call));
}

template <typename Time>
Timestamp timeToTimestamp(Call& call, Time time) {
  return today(call, timeOfDay(time));
}

// ---- to timestamp with time zone ----

// As in Trino, the offset is the one at midnight in UTC.
Int128 dateToZoned(Call& call, int64_t days) {
  const Timestamp midnight = dateToTimestamp(days);
  const ZoneId zone = call.session().zone;
  return ZonedTimestamp{plusSeconds(midnight, -offsetAt(zone, wholeSeconds(midnight))), zone}.pack();
}

Int128 timestampToZoned(Call& call, Timestamp clock) {
  const int32_t precision = precisionOf(call);
  if (precision >= call.type(0).precision()) return atClock(clock, call.session().zone);
  // Trino rounds a short timestamp twice, by way of milliseconds.
  if (precision < 3 && call.type(0).precision() <= Type::kMaxShortTimestampPrecision)
    clock = clock.rounded(3);
  return atClock(clock.rounded(precision), call.session().zone);
}

Int128 roundZoned(Call& call, Int128 stored) {
  return ZonedTimestamp{ZonedTimestamp::unpack(stored).instant.rounded(precisionOf(call)), zoneOf(stored)}
      .pack();
}

Int128 timeToZoned(Call& call, int64_t time) { return atClock(today(call, time), call.session().zone); }

Int128 zonedTimeToZoned(Call& call, Int128 stored) {
  return ZonedTimestamp{today(call, static_cast<int64_t>(stored >> kZoneBits)), zoneOf(stored)}.pack();
}

// ---- to time, with or without a zone ----

template <typename Time>
int64_t roundTime(Call& call, Time time) {
  return roundedTimeOfDay(timeOfDay(time), precisionOf(call));
}

// Trino 434 is a second early for a fraction before 1970.
int64_t timestampToTime(Call& call, Timestamp time) {
  const bool early = time.micros < 0 && time.micros % kMicrosPerSecond != 0;
  return roundedTimeOfDay(picosOfDay(time) - (early ? kPicosPerSecond : 0), precisionOf(call));
}

int64_t zonedToTime(Call& call, Int128 stored) { return roundTime(call, picosOfDay(clockOf(stored))); }

Int128 timeToZonedTime(Call& call, int64_t time) {
  return ZonedTime{roundTime(call, time), sessionOffset(call)}.pack();
}

Int128 roundZonedTime(Call& call, Int128 stored) { return withTimeOfDay(stored, roundTime(call, stored)); }

Int128 timestampToZonedTime(Call& call, Timestamp time) { return timeToZonedTime(call, picosOfDay(time)); }

// As in Trino, the offset is the one that holds when UTC shows the same clock.
Int128 zonedToZonedTime(Call& call, Int128 stored) {
  const Timestamp clock = clockOf(stored);
  return ZonedTime{roundTime(call, picosOfDay(clock)), fixedZoneAt(zoneOf(stored), clock)}.pack();
}

// ---- from text ----

NoValue failUnreadable(CheckedCall& call, Text text, Text what) {
  return call.fail(ErrorCode::kInvalidCastArgument, "Value cannot be cast to {}: {}", what, text);
}

int64_t textToDate(CheckedCall& call, Text text) {
  const auto days = parseDate(text);
  return days ? *days : failUnreadable(call, text, "date");
}

// A zone is dropped, and the time of day stays as it is written.
Timestamp textToTimestamp(CheckedCall& call, Text text) {
  const auto parsed = parseTimestamp(text);
  return parsed ? parsed->value.rounded(precisionOf(call)) : failUnreadable(call, text, "timestamp");
}

Int128 textToZoned(CheckedCall& call, Text text) {
  const auto parsed = parseTimestamp(text);
  if (!parsed || !ZonedTimestamp::isInRange(parsed->value.micros))
    return failUnreadable(call, text, "timestamp");
  const auto time = ZonedTimestamp::atFirstShowing(parsed->value, parsed->zone.value_or(call.session().zone));
  return ZonedTimestamp{time.instant.rounded(precisionOf(call)), time.zone}.pack();
}

int64_t textToTime(CheckedCall& call, Text text) {
  const auto parsed = parseTime(text);
  if (!parsed || parsed->zone || parsed->precision > 12) return failUnreadable(call, text, "time");
  return roundTime(call, picosOfDay(parsed->value));
}

Int128 textToZonedTime(CheckedCall& call, Text text) {
  const auto parsed = parseTime(text);
  if (!parsed || parsed->precision > 12) return failUnreadable(call, text, "time");
  return ZonedTime{roundTime(call, picosOfDay(parsed->value)), parsed->zone.value_or(sessionOffset(call))}
      .pack();
}

struct TemporalCast {
  TypeKind from;
  TypeKind to;
  Implementation implement;
};

using enum TypeKind;

constexpr TemporalCast kCasts[] = {
    {kVarchar, kDate, perRow<textToDate>},
    {kTimestamp, kDate, perRow<toDate<Timestamp>>},
    {kTimestampWithZone, kDate, perRow<toDate<Int128>>},

    {kVarchar, kTimestamp, perRow<textToTimestamp>},
    {kDate, kTimestamp, perRow<dateToTimestamp>},
    {kTime, kTimestamp, atSessionTime<timeToTimestamp<int64_t>>},
    {kTimeWithZone, kTimestamp, atSessionTime<timeToTimestamp<Int128>>},
    {kTimestamp, kTimestamp, perRow<toTimestamp<Timestamp>>},
    {kTimestampWithZone, kTimestamp, perRow<toTimestamp<Int128>>},

    {kVarchar, kTimestampWithZone, inSessionZone<textToZoned>},
    {kDate, kTimestampWithZone, inSessionZone<dateToZoned>},
    {kTime, kTimestampWithZone, atSessionTime<timeToZoned>},
    {kTimeWithZone, kTimestampWithZone, atSessionTime<zonedTimeToZoned>},
    {kTimestamp, kTimestampWithZone, inSessionZone<timestampToZoned>},
    {kTimestampWithZone, kTimestampWithZone, perRow<roundZoned>},

    {kVarchar, kTime, perRow<textToTime>},
    {kTime, kTime, perRow<roundTime<int64_t>>},
    {kTimeWithZone, kTime, perRow<roundTime<Int128>>},
    {kTimestamp, kTime, perRow<timestampToTime>},
    {kTimestampWithZone, kTime, perRow<zonedToTime>},

    {kVarchar, kTimeWithZone, atSessionTime<textToZonedTime>},
    {kTime, kTimeWithZone, atSessionTime<timeToZonedTime>},
    {kTimeWithZone, kTimeWithZone, perRow<roundZonedTime>},
    {kTimestamp, kTimeWithZone, atSessionTime<timestampToZonedTime>},
    {kTimestampWithZone, kTimeWithZone, perRow<zonedToZonedTime>},
};

}  // namespace

Implementation findDateTimeCast(const Type& from, const Type& to) {
  if (from.isTimeOrTimestamp() && from.kind() == to.kind() && from.precision() < to.precision() &&
      from.physical() == to.physical()) {
    return passThrough;
  }
  for (const TemporalCast& cast : kCasts) {
    if (from.is(cast.from) && to.is(cast.to)) return cast.implement;
  }
  return nullptr;
}

}  // namespace rubato
