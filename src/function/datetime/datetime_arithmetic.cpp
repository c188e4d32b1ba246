// Moving and subtracting dates, times and timestamps.
#include <cmath>

#include "function/datetime/temporal.h"
#include "function/scalar/integer_range.h"

namespace rubato {
namespace {

using namespace datetime;

using Text = std::string_view;

// ---- Moving. A date is an int64_t here, and a timestamp with time zone an Int128. ----

template <typename Time>
using Shift = Time (*)(CheckedCall& call, Time time, Unit unit, int64_t count);

// A count of months fits 32 bits.
int64_t shiftDate(CheckedCall& call, int64_t days, Unit unit, int64_t count) {
  const int64_t moved =
      unit.months > 0 ? addMonths(days, count * unit.months) : days + count * (unit.millis / kMillisPerDay);
  return isInRange(moved, call.resultType()) ? moved : failOutOfRange(call);
}

Timestamp shiftTimestamp(CheckedCall& call, Timestamp time, Unit unit, int64_t count) {
  const Int128 micros =
      unit.months > 0
          ? Int128{addMonths(time.days(), count * unit.months)} * kMicrosPerDay + time.microsOfDay()
          : time.micros + Int128{count} * (unit.millis * kMicrosPerMilli);
  if (!Timestamp::isInRange(micros)) return failOutOfRange(call);
  const Timestamp moved{static_cast<int64_t>(micros), time.picos};
  return unit.millis == 1 && call.resultType().precision() < 3 ? moved.rounded(call.resultType().precision())
                                                               : moved;
}

Int128 shiftZoned(CheckedCall& call, Int128 stored, Unit unit, int64_t count) {
  ZonedTimestamp time = ZonedTimestamp::unpack(stored);
  if (unit.isDayOrLonger()) {
    const int64_t offset = time.offset();
    const Timestamp clock = shiftTimestamp(call, plusSeconds(time.instant, offset), unit, count);
    time.instant = plusSeconds(clock, -offsetPreferring(offset, time.zone, wholeSeconds(clock)));
  } else {
    time.instant = shiftTimestamp(call, time.instant, unit, count);
  }
  if (ZonedTimestamp::isInRange(time.instant.micros)) return time.pack();
  return call.invalidArgument("Result is out of range for {}", call.resultType());
}

// Around the clock.
template <typename Time>
Time shiftTime(CheckedCall& call, Time time, Unit unit, int64_t count) {
  const int64_t picos = count % kMillisPerDay * unit.millis % kMillisPerDay * kPicosPerMilli;
  return withTimeOfDay(time, roundedTimeOfDay(timeOfDay(time) + picos, call.resultType().precision()));
}

template <typename Time, Shift<Time> kShift>
Time dateAdd(CheckedCall& call, Text name, int64_t count, Time time) {
  const Unit* unit = unitNamed(call, name);
  if (!unit) return time;
  const Type& type = call.resultType();
  if (count != static_cast<int32_t>(count) && !type.is(TypeKind::kTime) &&
      !type.is(TypeKind::kTimeWithZone)) {
    return call.invalidArgument("date_add takes a count of 32 bits, not {}", count);
  }
  return kShift(call, time, *unit, count);
}

// The operators take an interval of either kind; addition takes it on either side.
template <typename Time, Shift<Time> kShift, int kSign>
Time moveByInterval(CheckedCall& call) {
  const size_t interval = call.type(0).is(call.resultType().kind()) ? 1 : 0;
  const auto time = call.argument<Time>(1 - interval);
  const auto size = call.argument<int64_t>(interval);
  if (size == INT64_MIN) return failOutOfRange(call);
  if (call.type(interval).is(TypeKind::kIntervalYearMonth))
    return kShift(call, time, {.months = 1}, size * kSign);
  if (!call.resultType().is(TypeKind::kDate)) return kShift(call, time, {.millis = 1}, size * kSign);
  if (size % kMillisPerDay != 0) {
    return call.invalidArgument("Cannot {} hour, minutes or seconds {} a date",
                                kSign > 0 ? "add" : "subtract", kSign > 0 ? "to" : "from");
  }
  return kShift(call, time, {.millis = kMillisPerDay}, size / kMillisPerDay * kSign);
}

template <int kSign>
struct Moves {
  static constexpr Implementation kDate = perRow<moveByInterval<int64_t, shiftDate, kSign>>;
  static constexpr Implementation kTimestamp = perRow<moveByInterval<Timestamp, shiftTimestamp, kSign>>;
  static constexpr Implementation kZoned = perRow<moveByInterval<Int128, shiftZoned, kSign>>;
  static constexpr Implementation kTime = perRow<moveByInterval<int64_t, shiftTime<int64_t>, kSign>>;
  static constexpr Implementation kZonedTime = perRow<moveByInterval<Int128, shiftTime<Int128>, kSign>>;
};

// ---- Subtracting ----

// The most months that can be added to the earlier time without passing the later. Both are milliseconds.
int64_t monthsBetween(int64_t from, int64_t to) {
  if (to < from) return -monthsBetween(to, from);
  const CivilDate first = toCivil(floorDiv(from, kMillisPerDay));
  const CivilDate last = toCivil(floorDiv(to, kMillisPerDay));
  const int32_t lastDay = daysInMonth(last.year, last.month);
  const auto position = [&](const CivilDate& date, int64_t millis) {
    return std::min(date.day, lastDay) * kMillisPerDay + floorMod(millis, kMillisPerDay);
  };
  return (last.year - first.year) * 12 + last.month - first.month -
         (position(first, from) > position(last, to));
}

int64_t unitsBetween(Unit unit, int64_t from, int64_t to) {
  if (unit.months > 0) return monthsBetween(from, to) / unit.months;
  // The commonest unit is spared a division by a variable.
  return unit.millis == kMillisPerDay ? (to - from) / kMillisPerDay : (to - from) / unit.millis;
}

int64_t diffDates(CheckedCall& call, Text name, int64_t from, int64_t to) {
  const Unit* unit = unitNamed(call, name);
  return unit ? unitsBetween(*unit, from * kMillisPerDay, to * kMillisPerDay) : 0;
}

int64_t diffTimestamps(CheckedCall& call, Text name, Timestamp from, Timestamp to) {
  const Unit* unit = unitNamed(call, name);
  return unit ? unitsBetween(*unit, toMillis(from), toMillis(to)) : 0;
}

// Days and months are those of the first argument's zone, but as in Trino those of UTC beyond three digits.
int64_t diffZoned(CheckedCall& call, Text name, Int128 from, Int128 to) {
  const Unit* unit = unitNamed(call, name);
  if (!unit) return 0;
  const bool local =
      unit->isDayOrLonger() && std::max(call.type(1).precision(), call.type(2).precision()) <= 3;
  const ZoneId zone = local ? zoneOf(from) : kUtcZone;
  const auto millis = [&](Int128 stored) {
    return toMillis(ZonedTimestamp{ZonedTimestamp::unpack(stored).instant, zone}.clock());
  };
  return unitsBetween(*unit, millis(from), millis(to));
}

int64_t picosInUtc(int64_t time) { return time; }
int64_t picosInUtc(Int128 zoned) { return static_cast<int64_t>(zoned >> kZoneBits); }

template <typename Time>
int64_t diffTimes(CheckedCall& call, Text name, Time from, Time to) {
  const Unit* unit = unitNamed(call, name);
  return unit ? (picosInUtc(to) - picosInUtc(from)) / (unit->millis * kPicosPerMilli) : 0;
}

// To the nearest millisecond; as in Trino, digits finer than microseconds do not count.
int64_t subtractTimestamps(Timestamp a, Timestamp b) {
  const int64_t rest = floorMod(a.micros, kMicrosPerMilli) - floorMod(b.micros, kMicrosPerMilli);
  return toMillis(a) - toMillis(b) + floorDiv(rest + kMicrosPerMilli / 2, kMicrosPerMilli);
}

// Here all digits count, and a half in the difference of the finer ones rounds away from zero.
int64_t subtractZoned(Int128 a, Int128 b) {
  const Timestamp later = ZonedTimestamp::unpack(a).instant;
  const Timestamp earlier = ZonedTimestamp::unpack(b).instant;
  return toMillis(later) - toMillis(earlier) +
         (picosOfMilli(later) - picosOfMilli(earlier)) / (kPicosPerMilli / 2);
}

template <typename Time>
int64_t subtractTimes(Time a, Time b) {
  return floorDiv(picosInUtc(a) - picosInUtc(b) + kPicosPerMilli / 2, kPicosPerMilli);
}

// ---- Scaling intervals ----

int64_t truncateToInterval(CheckedCall& call, double length) {
  if (std::fabs(length) < static_cast<double>(largestValue(call.resultType())))
    return static_cast<int64_t>(length);
  return failOutOfRange(call);
}

int64_t multiplyInterval(CheckedCall& call, int64_t interval, double factor) {
  if (std::isnan(factor)) return call.invalidArgument("Cannot multiply by double NaN");
  return truncateToInterval(call, static_cast<double>(interval) * factor);
}

int64_t multiplyByInterval(CheckedCall& call, double factor, int64_t interval) {
  return multiplyInterval(call, interval, factor);
}

int64_t divideInterval(CheckedCall& call, int64_t interval, double divisor) {
  if (std::isnan(divisor) || divisor == 0) {
    return call.invalidArgument("Cannot divide by double {}", divisor == 0 ? "0.0" : "NaN");
  }
  return truncateToInterval(call, static_cast<double>(interval) / divisor);
}

void registerAddition(FunctionRegistry& registry) {
  using Later = Moves<1>;
  registry.scalar(
      "+",
      {"A later date, time or timestamp; a day that the month lacks becomes its last.",
       "DATE '2024-01-31' + INTERVAL '1' MONTH", "2024-02-29"},
      {{"(date, interval day to second) -> date", Later::kDate},
       {"(interval day to second, date) -> date", Later::kDate},
       {"(date, interval year to month) -> date", Later::kDate},
       {"(interval year to month, date) -> date", Later::kDate},
       {"(timestamp(p), interval day to second) -> timestamp(max(3, p))", Later::kTimestamp},
       {"(interval day to second, timestamp(p)) -> timestamp(max(3, p))", Later::kTimestamp},
       {"(timestamp(p), interval year to month) -> timestamp(p)", Later::kTimestamp},
       {"(interval year to month, timestamp(p)) -> timestamp(p)", Later::kTimestamp},
       {"(timestamp(p) with time zone, interval day to second) -> timestamp(max(3, p)) with time zone",
        Later::kZoned},
       {"(interval day to second, timestamp(p) with time zone) -> timestamp(max(3, p)) with time zone",
        Later::kZoned},
       {"(timestamp(p) with time zone, interval year to month) -> timestamp(p) with time zone",
        Later::kZoned},
       {"(interval year to month, timestamp(p) with time zone) -> timestamp(p) with time zone",
        Later::kZoned},
       {"(time(p), interval day to second) -> time(max(3, p))", Later::kTime},
       {"(interval day to second, time(p)) -> time(max(3, p))", Later::kTime},
       {"(time(p) with time zone, interval day to second) -> time(max(3, p)) with time zone",
        Later::kZonedTime},
       {"(interval day to second, time(p) with time zone) -> time(max(3, p)) with time zone",
        Later::kZonedTime}});
}

void registerSubtraction(FunctionRegistry& registry) {
  using Earlier = Moves<-1>;
  registry.scalar(
      "-",
      {"An earlier date, time or timestamp, or the interval between two.",
       "DATE '2024-03-01' - INTERVAL '1' DAY", "2024-02-29"},
      {{"(date, interval day to second) -> date", Earlier::kDate},
       {"(date, interval year to month) -> date", Earlier::kDate},
       {"(timestamp(p), interval day to second) -> timestamp(max(3, p))", Earlier::kTimestamp},
       {"(timestamp(p), interval year to month) -> timestamp(p)", Earlier::kTimestamp},
       {"(timestamp(p) with time zone, interval day to second) -> timestamp(max(3, p)) with time zone",
        Earlier::kZoned},
       {"(timestamp(p) with time zone, interval year to month) -> timestamp(p) with time zone",
        Earlier::kZoned},
       {"(time(p), interval day to second) -> time(max(3, p))", Earlier::kTime},
       {"(time(p) with time zone, interval day to second) -> time(max(3, p)) with time zone",
        Earlier::kZonedTime},
       {"(timestamp, timestamp) -> interval day to second", perRow<subtractTimestamps>},
       {"(timestamp with time zone, timestamp with time zone) -> interval day to second",
        perRow<subtractZoned>},
       {"(time, time) -> interval day to second", perRow<subtractTimes<int64_t>>},
       {"(time with time zone, time with time zone) -> interval day to second",
        perRow<subtractTimes<Int128>>}});
}

void registerScaling(FunctionRegistry& registry) {
  registry.scalar(
      "*", {"An interval times a fraction.", "INTERVAL '1' DAY * 1.5", "1 12:00:00.000"},
      {{"(interval day to second, double) -> interval day to second", perRow<multiplyInterval>},
       {"(interval year to month, double) -> interval year to month", perRow<multiplyInterval>},
       {"(double, interval day to second) -> interval day to second", perRow<multiplyByInterval>},
       {"(double, interval year to month) -> interval year to month", perRow<multiplyByInterval>}});
  registry.scalar("/", {"A part of an interval.", "INTERVAL '1' YEAR / 4", "0-3"},
                  {{"(interval day to second, double) -> interval day to second", perRow<divideInterval>},
                   {"(interval year to month, double) -> interval year to month", perRow<divideInterval>}});
}

}  // namespace

void registerDateTimeArithmetic(FunctionRegistry& registry) {
  registerAddition(registry);
  registerSubtraction(registry);
  registerScaling(registry);
  registry.scalar(
      "date_add",
      {"Adds units: millisecond, second, minute, hour, day, week, month, quarter or year.",
       "date_add('week', -2, DATE '2024-03-14')", "2024-02-29"},
      {{"(varchar, bigint, date) -> date", perRow<dateAdd<int64_t, shiftDate>>},
       {"(varchar, bigint, timestamp(p)) -> timestamp(p)", perRow<dateAdd<Timestamp, shiftTimestamp>>},
       {"(varchar, bigint, timestamp(p) with time zone) -> timestamp(p) with time zone",
        perRow<dateAdd<Int128, shiftZoned>>},
       {"(varchar, bigint, time(p)) -> time(p)", perRow<dateAdd<int64_t, shiftTime<int64_t>>>},
       {"(varchar, bigint, time(p) with time zone) -> time(p) with time zone",
        perRow<dateAdd<Int128, shiftTime<Int128>>>}});
  registry.scalar(
      "date_diff",
      {"The whole units from one time to another.",
       "date_diff('month', DATE '2024-01-15', DATE '2024-03-14')", "1"},
      {{"(varchar, date, date) -> bigint", perRow<diffDates>},
       {"(varchar, timestamp, timestamp) -> bigint", perRow<diffTimestamps>},
       {"(varchar, timestamp with time zone, timestamp with time zone) -> bigint", perRow<diffZoned>},
       {"(varchar, time, time) -> bigint", perRow<diffTimes<int64_t>>},
       {"(varchar, time with time zone, time with time zone) -> bigint", perRow<diffTimes<Int128>>}});
}

}  // namespace rubato
