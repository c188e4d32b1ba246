// Changing zones, Unix time, and the session's time.
#include <cmath>

#include "function/datetime/temporal.h"
#include "type/decimal.h"

namespace rubato {
namespace {

using namespace datetime;

constexpr int64_t kPicosPerNano = 1000;

// These give UTC for a row that they have failed.

ZoneId zoneNamed(CheckedCall& call, std::string_view name) {
  const std::optional<ZoneId>& zone = call.prepared(name, findZone);
  return zone ? *zone : call.invalidArgument("'{}' is not a valid time zone", name);
}

ZoneId zoneOfMinutes(CheckedCall& call, Int128 minutes) {
  const std::optional<ZoneId> zone =
      fitsInt64(minutes) ? zoneOfOffset(static_cast<int64_t>(minutes)) : std::nullopt;
  return zone ? *zone : call.invalidArgument("Invalid offset minutes {}", minutes);
}

ZoneId zoneGiven(CheckedCall& call, std::string_view name) { return zoneNamed(call, name); }
ZoneId zoneGiven(CheckedCall& call, int64_t interval) {
  if (interval % kMillisPerMinute == 0) return zoneOfMinutes(call, interval / kMillisPerMinute);
  return call.invalidArgument("Invalid time zone offset interval: interval contains seconds");
}

Int128 shownIn(Int128 stored, ZoneId zone) { return stored - zoneOf(stored) + zone; }

template <typename Zone>
Int128 timestampAtZone(CheckedCall& call, Int128 stored, Zone zone) {
  return shownIn(stored, zoneGiven(call, zone));
}

// A time has no date, so a region stands for the offset that it has now.
template <typename Zone>
Int128 timeAtZone(CheckedCall& call, Int128 stored, Zone zone) {
  return shownIn(stored, fixedZoneAt(zoneGiven(call, zone), {call.session().startMicros}));
}

Int128 withTimeZone(CheckedCall& call, Timestamp clock, std::string_view name) {
  const ZoneId zone = zoneNamed(call, name);
  const int64_t seconds = wholeSeconds(clock);
  return ZonedTimestamp{plusSeconds(clock, -offsetPreferring(offsetAt(zone, seconds), zone, seconds)), zone}
      .pack();
}

template <typename Zoned>
int64_t offsetHours(Int128 stored) {
  return Zoned::unpack(stored).offset() / 3600;
}

template <typename Zoned>
int64_t offsetMinutes(Int128 stored) {
  return Zoned::unpack(stored).offset() / 60 % 60;
}

// To the nearest millisecond, a half upward. As in Java, NaN rounds to zero.
Int128 fromSeconds(CheckedCall& call, double seconds, ZoneId zone) {
  const double exact = std::isnan(seconds) ? 0 : seconds * kMillisPerSecond;
  if (std::fabs(exact) >= 0x1p51) return failOutOfRange(call);
  const auto whole = static_cast<int64_t>(exact);
  const double rest = exact - static_cast<double>(whole);
  return ZonedTimestamp{{(whole + (rest >= 0.5) - (rest < -0.5)) * kMicrosPerMilli}, zone}.pack();
}

Int128 fromUnixTime(CheckedCall& call, double seconds) {
  return fromSeconds(call, seconds, call.session().zone);
}

Int128 fromUnixTimeIn(CheckedCall& call, double seconds, std::string_view name) {
  const std::optional<ZoneId>& zone = call.prepared(name, findZone);
  if (!zone) return call.fail(ErrorCode::kNotSupported, "Time zone not supported: {}", name);
  return fromSeconds(call, seconds, *zone);
}

Int128 fromUnixTimeAtOffset(CheckedCall& call, double seconds, int64_t hours, int64_t minutes) {
  return fromSeconds(call, seconds, zoneOfMinutes(call, Int128{hours} * 60 + minutes));
}

Int128 fromUnixNanos(CheckedCall& call, Int128 unscaled) {
  const int32_t scale = call.type(0).scale();
  const Int128 unit = kPowersOfTen[scale];
  const Int128 nanos = scale == 0 ? unscaled : (unscaled + (unscaled < 0 ? -unit : unit) / 2) / unit;
  if (!fitsInt64(nanos) && !ZonedTimestamp::isInRange(nanos / (kPicosPerMicro / kPicosPerNano))) {
    return failOutOfRange(call);
  }
  return nanos * kPicosPerNano << kZoneBits | call.session().zone;
}

// Milliseconds and the rest are converted apart, which decides the last bit as Trino does.
double toUnixTime(Int128 stored) {
  const Timestamp instant = ZonedTimestamp::unpack(stored).instant;
  return static_cast<double>(toMillis(instant)) / kMillisPerSecond +
         static_cast<double>(picosOfMilli(instant)) / kPicosPerSecond;
}

ZonedTimestamp startOf(const Call& call) { return {{call.session().startMicros}, call.session().zone}; }

Int128 now(Call& call) {
  return ZonedTimestamp{startOf(call).instant.rounded(3), call.session().zone}.pack();
}
int64_t currentDate(Call& call) { return startOf(call).clock().days(); }
std::string_view currentTimeZone(Call& call) { return call.copy(zoneName(call.session().zone)); }

void registerZoneChanges(FunctionRegistry& registry) {
  registry.scalar(
      "at_timezone",
      {"The same instant in another zone, as AT TIME ZONE gives it.",
       "at_timezone(TIMESTAMP '2024-07-01 12:00 UTC', 'Asia/Tokyo')", "2024-07-01 21:00:00 Asia/Tokyo"},
      {{"(timestamp(p) with time zone, varchar) -> timestamp(p) with time zone",
        perRow<timestampAtZone<std::string_view>>},
       {"(timestamp(p) with time zone, interval day to second) -> timestamp(p) with time zone",
        perRow<timestampAtZone<int64_t>>},
       {"(time(p) with time zone, varchar) -> time(p) with time zone",
        atSessionTime<timeAtZone<std::string_view>>},
       {"(time(p) with time zone, interval day to second) -> time(p) with time zone",
        perRow<timeAtZone<int64_t>>}});
  registry.scalar(
      "with_timezone",
      {"The instant at which a zone's clocks show a timestamp.",
       "with_timezone(TIMESTAMP '2024-07-01 12:00', 'Asia/Tokyo')", "2024-07-01 12:00:00 Asia/Tokyo"},
      {{"(timestamp(p), varchar) -> timestamp(p) with time zone", perRow<withTimeZone>}});
  registry.scalar(
      "timezone_hour",
      {"The hours of the offset from UTC.", "timezone_hour(TIMESTAMP '2024-07-01 Europe/Paris')", "2"},
      {{"(timestamp with time zone) -> bigint", perRow<offsetHours<ZonedTimestamp>>},
       {"(time with time zone) -> bigint", perRow<offsetHours<ZonedTime>>}});
  registry.scalar("timezone_minute",
                  {"The minutes of the offset from UTC.", "timezone_minute(TIME '10:00-03:30')", "-30"},
                  {{"(timestamp with time zone) -> bigint", perRow<offsetMinutes<ZonedTimestamp>>},
                   {"(time with time zone) -> bigint", perRow<offsetMinutes<ZonedTime>>}});
}

void registerUnixTime(FunctionRegistry& registry) {
  registry.scalar(
      "from_unixtime",
      {"Seconds from 1970, in the session's zone, a named one, or an offset of hours and minutes.",
       "from_unixtime(1.5, 'Asia/Tokyo')", "1970-01-01 09:00:01.500 Asia/Tokyo"},
      {{"(double) -> timestamp(3) with time zone", inSessionZone<fromUnixTime>},
       {"(double, varchar) -> timestamp(3) with time zone", perRow<fromUnixTimeIn>},
       {"(double, bigint, bigint) -> timestamp(3) with time zone", perRow<fromUnixTimeAtOffset>}});
  registry.scalar("from_unixtime_nanos",
                  {"Nanoseconds from 1970, in the session's zone.", "from_unixtime_nanos(100)",
                   "1970-01-01 00:00:00.000000100 UTC"},
                  {{"(bigint) -> timestamp(9) with time zone", inSessionZone<fromUnixNanos>},
                   {"(decimal) -> timestamp(9) with time zone", inSessionZone<fromUnixNanos>}});
  registry.scalar("to_unixtime",
                  {"Seconds from 1970.", "to_unixtime(TIMESTAMP '1970-01-01 01:01 +01:00')", "60.0"},
                  {{"(timestamp with time zone) -> double", perRow<toUnixTime>}});
}

}  // namespace

void registerZoneFunctions(FunctionRegistry& registry) {
  registerZoneChanges(registry);
  registerUnixTime(registry);
  registry.scalar("now", {"When the statement started.", "now() = current_timestamp", "true"},
                  {{"() -> timestamp(3) with time zone", atSessionTime<now>}});
  registry.scalar("current_date",
                  {"The day on which the statement started; written without parentheses.",
                   "current_date = date(localtimestamp(6))", "true"},
                  {{"() -> date", atSessionTime<currentDate>}});
  registry.scalar("current_timezone", {"The session's time zone.", "current_timezone()", "UTC"},
                  {{"() -> varchar", inSessionZone<currentTimeZone>}});
}

}  // namespace rubato
