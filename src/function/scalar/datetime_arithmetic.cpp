// Moving, subtracting and truncating dates and timestamps.
#include <cmath>

#include "base/text.h"
#include "function/row_function.h"
#include "function/scalar/integer_range.h"

namespace rubato {
namespace {

// A span of time: a number of months or a number of milliseconds. Neither if its name is unknown.
struct Unit {
  int64_t months = 0;
  int64_t millis = 0;
};

constexpr Unit kMonth = {.months = 1};
constexpr Unit kMillisecond = {.millis = 1};
constexpr int64_t kMillisPerWeek = 7 * kMillisPerDay;

Unit parseUnit(std::string_view name) {
  constexpr std::pair<std::string_view, Unit> kUnits[] = {{"millisecond", kMillisecond},
                                                          {"second", {.millis = kMillisPerSecond}},
                                                          {"minute", {.millis = kMillisPerMinute}},
                                                          {"hour", {.millis = kMillisPerHour}},
                                                          {"day", {.millis = kMillisPerDay}},
                                                          {"week", {.millis = kMillisPerWeek}},
                                                          {"month", kMonth},
                                                          {"quarter", {.months = 3}},
                                                          {"year", {.months = 12}}};
  const std::string lower = asciiLower(name);
  for (const auto& [known, unit] : kUnits) {
    if (known == lower) return unit;
  }
  return {};
}

// Dates and timestamps both become milliseconds here, and a timestamp keeps its finer digits aside.
int64_t toMillis(int64_t days) { return days * kMillisPerDay; }
int64_t toMillis(Timestamp timestamp) { return floorDiv(timestamp.micros, kMicrosPerMilli); }

NoValue failOutOfRange(CheckedCall& call) {
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Result is out of range for {}", call.resultType());
}

int64_t withMillis(CheckedCall& call, int64_t /*days*/, Int128 millis) {
  if (millis != static_cast<int64_t>(millis)) return failOutOfRange(call);
  const int64_t days = static_cast<int64_t>(millis) / kMillisPerDay;
  return isInRange(days, call.resultType()) ? days : failOutOfRange(call);
}

Timestamp withMillis(CheckedCall& call, Timestamp timestamp, Int128 millis) {
  const Int128 micros = millis * kMicrosPerMilli + floorMod(timestamp.micros, kMicrosPerMilli);
  if (!Timestamp::isInRange(micros)) return failOutOfRange(call);
  return Timestamp{static_cast<int64_t>(micros), timestamp.picos}.rounded(call.resultType().precision());
}

// Null, having failed the row, unless the unit applies to a Time.
template <typename Time>
const Unit* unitNamed(CheckedCall& call, std::string_view name) {
  constexpr bool kIsDate = std::is_same_v<Time, int64_t>;
  const Unit& unit = call.prepared(name, parseUnit);
  if (unit.months > 0 || unit.millis >= (kIsDate ? kMillisPerDay : 1)) return &unit;
  call.invalidArgument("'{}' is not a valid {} field", asciiLower(name), kIsDate ? "DATE" : "TIMESTAMP");
  return nullptr;
}

Int128 plusMonths(int64_t millis, int64_t months) {
  return Int128{addMonths(floorDiv(millis, kMillisPerDay), months)} * kMillisPerDay +
         floorMod(millis, kMillisPerDay);
}

template <typename Time>
Time shift(CheckedCall& call, Time time, Unit unit, Int128 count) {
  if (unit.months == 0) return withMillis(call, time, toMillis(time) + count * unit.millis);
  if (count != static_cast<int32_t>(count)) return failOutOfRange(call);
  return withMillis(call, time, plusMonths(toMillis(time), static_cast<int64_t>(count) * unit.months));
}

// The most months that can be added to the earlier time without passing the later.
int64_t monthsBetween(int64_t from, int64_t to) {
  if (to < from) return -monthsBetween(to, from);
  const CivilDate first = toCivil(floorDiv(from, kMillisPerDay));
  const CivilDate last = toCivil(floorDiv(to, kMillisPerDay));
  const int64_t months = (last.year - first.year) * 12 + last.month - first.month;
  return months - (plusMonths(from, months) > to);
}

int64_t startOfUnit(int64_t millis, Unit unit) {
  const int64_t days = floorDiv(millis, kMillisPerDay);
  if (unit.millis == kMillisPerWeek) return toMillis(days - dayOfWeek(days) + 1);
  if (unit.months == 0) return millis - floorMod(millis, unit.millis);
  const CivilDate date = toCivil(days);
  return toMillis(toDays({date.year, date.month - (date.month - 1) % static_cast<int32_t>(unit.months), 1}));
}

template <typename Time>
Time dateAdd(CheckedCall& call, std::string_view name, int64_t count, Time time) {
  const Unit* unit = unitNamed<Time>(call, name);
  return unit ? shift(call, time, *unit, count) : time;
}

template <typename Time>
int64_t dateDiff(CheckedCall& call, std::string_view name, Time from, Time to) {
  const Unit* unit = unitNamed<Time>(call, name);
  if (!unit) return 0;
  if (unit->months > 0) return monthsBetween(toMillis(from), toMillis(to)) / unit->months;
  return (toMillis(to) - toMillis(from)) / unit->millis;
}

template <typename Time>
Time dateTrunc(CheckedCall& call, std::string_view name, Time time) {
  const Unit* unit = unitNamed<Time>(call, name);
  return unit ? withMillis(call, Time{}, startOfUnit(toMillis(time), *unit)) : time;
}

// The operators take a time and an interval of either kind; addition takes them in either order.
template <typename Time, int kSign>
Time moveByInterval(CheckedCall& call) {
  const auto isInterval = [&](size_t i) {
    return call.type(i).is(TypeKind::kIntervalYearMonth) || call.type(i).is(TypeKind::kIntervalDaySecond);
  };
  const size_t interval = isInterval(0) ? 0 : 1;
  const bool inMonths = call.type(interval).is(TypeKind::kIntervalYearMonth);
  const auto count = call.argument<int64_t>(interval);
  if (std::is_same_v<Time, int64_t> && !inMonths && count % kMillisPerDay != 0) {
    return call.invalidArgument("Cannot {} hour, minutes or seconds {} a date",
                                kSign > 0 ? "add" : "subtract", kSign > 0 ? "to" : "from");
  }
  return shift(call, call.argument<Time>(1 - interval), inMonths ? kMonth : kMillisecond,
               Int128{count} * kSign);
}

// To the nearest millisecond; as in Trino, digits finer than microseconds do not count.
int64_t subtractTimestamps(Timestamp a, Timestamp b) {
  const int64_t rest = floorMod(a.micros, kMicrosPerMilli) - floorMod(b.micros, kMicrosPerMilli);
  return toMillis(a) - toMillis(b) + floorDiv(rest + kMicrosPerMilli / 2, kMicrosPerMilli);
}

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

void registerOperators(FunctionRegistry& registry) {
  constexpr Implementation kLaterDate = perRow<moveByInterval<int64_t, 1>>;
  constexpr Implementation kEarlierDate = perRow<moveByInterval<int64_t, -1>>;
  constexpr Implementation kLaterTimestamp = perRow<moveByInterval<Timestamp, 1>>;
  constexpr Implementation kEarlierTimestamp = perRow<moveByInterval<Timestamp, -1>>;
  registry.scalar("+",
                  {"A later date or timestamp; a day that the month lacks becomes its last.",
                   "DATE '2024-01-31' + INTERVAL '1' MONTH", "2024-02-29"},
                  {{"(date, interval day to second) -> date", kLaterDate},
                   {"(date, interval year to month) -> date", kLaterDate},
                   {"(interval day to second, date) -> date", kLaterDate},
                   {"(interval year to month, date) -> date", kLaterDate},
                   {"(timestamp(p), interval day to second) -> timestamp(max(3, p))", kLaterTimestamp},
                   {"(timestamp(p), interval year to month) -> timestamp(p)", kLaterTimestamp},
                   {"(interval day to second, timestamp(p)) -> timestamp(max(3, p))", kLaterTimestamp},
                   {"(interval year to month, timestamp(p)) -> timestamp(p)", kLaterTimestamp}});
  registry.scalar("-",
                  {"An earlier date or timestamp, or the interval between two.",
                   "DATE '2024-03-01' - INTERVAL '1' DAY", "2024-02-29"},
                  {{"(date, interval day to second) -> date", kEarlierDate},
                   {"(date, interval year to month) -> date", kEarlierDate},
                   {"(timestamp(p), interval day to second) -> timestamp(max(3, p))", kEarlierTimestamp},
                   {"(timestamp(p), interval year to month) -> timestamp(p)", kEarlierTimestamp},
                   {"(timestamp, timestamp) -> interval day to second", perRow<subtractTimestamps>}});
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
  registerOperators(registry);
  registry.scalar("date_add",
                  {"Adds units: millisecond, second, minute, hour, day, week, month, quarter or year.",
                   "date_add('week', -2, DATE '2024-03-14')", "2024-02-29"},
                  {{"(varchar, bigint, date) -> date", perRow<dateAdd<int64_t>>},
                   {"(varchar, bigint, timestamp(p)) -> timestamp(p)", perRow<dateAdd<Timestamp>>}});
  registry.scalar("date_diff",
                  {"The whole units from one time to another.",
                   "date_diff('month', DATE '2024-01-15', DATE '2024-03-14')", "1"},
                  {{"(varchar, date, date) -> bigint", perRow<dateDiff<int64_t>>},
                   {"(varchar, timestamp, timestamp) -> bigint", perRow<dateDiff<Timestamp>>}});
  registry.scalar("date_trunc",
                  {"The start of the unit that a time lies in; weeks start on Monday.",
                   "date_trunc('quarter', DATE '2024-05-17')", "2024-04-01"},
                  {{"(varchar, date) -> date", perRow<dateTrunc<int64_t>>},
                   {"(varchar, timestamp(p)) -> timestamp(p)", perRow<dateTrunc<Timestamp>>}});
}

}  // namespace rubato
