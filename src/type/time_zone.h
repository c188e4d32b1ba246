#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "type/calendar.h"
#include "type/session_time.h"
#include "type/type.h"

// Time zones: fixed offsets of whole minutes, and the regions of the tz database, each read on first use.
// Offsets are in seconds east of UTC. An instant counts from 1970 in UTC; a clock is what a zone shows.
namespace rubato {

// The ids below this are offsets: their minutes, in two's complement.
inline constexpr ZoneId kFirstRegion = 1 << 11;

inline constexpr size_t kMaxZoneNameSize = 40;

// Nothing if it is more than 14 hours.
constexpr std::optional<ZoneId> zoneOfOffset(int64_t minutes) {
  constexpr int64_t kMaxMinutes = 14 * 60;
  if (minutes < -kMaxMinutes || minutes > kMaxMinutes) return std::nullopt;
  return static_cast<ZoneId>(minutes & (kFirstRegion - 1));
}

// "UTC", "+05:30", "-8", "GMT+1", "Europe/Paris".
std::optional<ZoneId> findZone(std::string_view name);
// Throws NOT_SUPPORTED.
ZoneId requireZone(std::string_view name);
void appendZoneName(std::string& out, ZoneId zone);
std::string zoneName(ZoneId zone);
// "+05:30"; seconds are dropped.
void appendOffset(std::string& out, int64_t offset, std::string_view separator = ":");

int64_t regionOffsetAt(ZoneId region, int64_t instantSeconds);
// "CEST"; empty where the tz database has only digits.
std::string_view regionAbbreviationAt(ZoneId region, int64_t instantSeconds);

inline int64_t offsetAt(ZoneId zone, int64_t instantSeconds) {
  if (zone >= kFirstRegion) return regionOffsetAt(zone, instantSeconds);
  return 60 * (zone < kFirstRegion / 2 ? zone : zone - kFirstRegion);
}

// Where clocks are put back they show a time twice, and where they are put forward they skip some.
// Trino has three ways to find the offset that goes with a clock.

// The first of two showings; nothing for a skipped time.
std::optional<int64_t> strictOffset(ZoneId zone, int64_t clockSeconds);
// The showing that lies on the same side of the change as the clock does when it is read as UTC. A skipped
// time moves forward.
int64_t lenientOffset(ZoneId zone, int64_t clockSeconds);
// `preferred` if the clock occurs with it, or else the lenient one.
int64_t offsetPreferring(int64_t preferred, ZoneId zone, int64_t clockSeconds);

constexpr int64_t wholeSeconds(Timestamp time) { return floorDiv(time.micros, kMicrosPerSecond); }

// Wraps around for the values of NULL rows, which may be anything.
constexpr Timestamp plusSeconds(Timestamp time, int64_t seconds) {
  return {static_cast<int64_t>(static_cast<uint64_t>(time.micros) + seconds * kMicrosPerSecond), time.picos};
}

constexpr int64_t picosOfDay(Timestamp time) { return time.microsOfDay() * kPicosPerMicro + time.picos; }

// Any number of picoseconds as a time of day, to a precision. 23:59:59.9 rounds to 00:00:00.
constexpr int64_t roundedTimeOfDay(int64_t picos, int32_t precision) {
  const auto unit = static_cast<int64_t>(kPowersOfTen[12 - precision]);
  return (floorMod(picos, kPicosPerDay) + unit / 2) / unit * unit % kPicosPerDay;
}

constexpr ZoneId zoneOf(Int128 stored) { return static_cast<ZoneId>(stored); }

// A timestamp with time zone, taken apart.
struct ZonedTimestamp {
  Timestamp instant;
  ZoneId zone = kUtcZone;

  // Trino's range: 52 bits of milliseconds.
  static constexpr bool isInRange(Int128 micros) {
    constexpr int64_t kLimit = (int64_t{1} << 51) * kMicrosPerMilli;
    return micros >= -kLimit && micros < kLimit;
  }
  // A time that the zone skips moves forward.
  static ZonedTimestamp atFirstShowing(Timestamp clock, ZoneId zone);
  static constexpr ZonedTimestamp unpack(Int128 stored) {
    return {Timestamp::fromPicos(stored >> kZoneBits), zoneOf(stored)};
  }
  constexpr Int128 pack() const { return instant.toPicos() << kZoneBits | zone; }

  int64_t offset() const { return offsetAt(zone, wholeSeconds(instant)); }
  Timestamp clock() const { return plusSeconds(instant, offset()); }
};

// A time with time zone, taken apart. Its zone is a fixed offset, and its stored instant lies within one day.
struct ZonedTime {
  // Picoseconds from midnight.
  int64_t clock = 0;
  ZoneId zone = kUtcZone;

  static ZonedTime unpack(Int128 stored) {
    const int64_t offset = offsetAt(zoneOf(stored), 0) * kPicosPerSecond;
    return {floorMod(static_cast<int64_t>(stored >> kZoneBits) + offset, kPicosPerDay), zoneOf(stored)};
  }
  Int128 pack() const {
    return Int128{floorMod(clock - offset() * kPicosPerSecond, kPicosPerDay)} << kZoneBits | zone;
  }

  int64_t offset() const { return offsetAt(zone, 0); }
};

// The offset that a zone has at an instant, as a zone of its own.
ZoneId fixedZoneAt(ZoneId zone, Timestamp instant);

}  // namespace rubato
