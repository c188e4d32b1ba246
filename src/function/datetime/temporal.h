#pragma once

#include "function/row_function.h"
#include "type/time_zone.h"

// What the date and time functions share. A function of one row gets a timestamp with time zone or a time
// with time zone as the stored Int128, and a time as picoseconds in an int64_t.
namespace rubato::datetime {

// For functions that read the session's zone, or that and the start time, from Call::session.
template <auto kFunction>
void inSessionZone(ScalarFunction& function) {
  function.session.zone = SessionTimeScope::current().zone;
  perRow<kFunction>(function);
}
template <auto kFunction>
void atSessionTime(ScalarFunction& function) {
  function.session = SessionTimeScope::current();
  perRow<kFunction>(function);
}

inline NoValue failOutOfRange(CheckedCall& call) {
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Result is out of range for {}", call.resultType());
}

inline int64_t toMillis(Timestamp timestamp) { return floorDiv(timestamp.micros, kMicrosPerMilli); }
inline int64_t picosOfMilli(Timestamp timestamp) {
  return floorMod(timestamp.micros, kMicrosPerMilli) * kPicosPerMicro + timestamp.picos;
}

// What a clock shows for a timestamp with or without a zone.
inline Timestamp clockOf(Timestamp timestamp) { return timestamp; }
inline Timestamp clockOf(Int128 zoned) { return ZonedTimestamp::unpack(zoned).clock(); }

// The same for a time, and another time in its zone.
inline int64_t timeOfDay(int64_t time) { return time; }
inline int64_t timeOfDay(Int128 zoned) { return ZonedTime::unpack(zoned).clock; }
inline int64_t withTimeOfDay(int64_t /*time*/, int64_t picos) { return picos; }
inline Int128 withTimeOfDay(Int128 zoned, int64_t picos) { return ZonedTime{picos, zoneOf(zoned)}.pack(); }

// The timestamp with time zone at which a zone shows a clock.
inline Int128 atClock(Timestamp clock, ZoneId zone) {
  return ZonedTimestamp{plusSeconds(clock, -lenientOffset(zone, wholeSeconds(clock))), zone}.pack();
}

// A span of time: a number of months or a number of milliseconds. Neither if its name is unknown.
struct Unit {
  int64_t months = 0;
  int64_t millis = 0;

  // Such a unit follows the clocks when they change, and a shorter one counts elapsed time.
  bool isDayOrLonger() const { return months > 0 || millis >= kMillisPerDay; }
};

Unit parseUnit(std::string_view name);
// Null, having failed the row, unless the unit applies to the call's last argument.
const Unit* unitNamed(CheckedCall& call, std::string_view name);

}  // namespace rubato::datetime
