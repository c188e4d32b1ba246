#include "function/datetime/civil_fields.h"
#include "function/datetime/temporal.h"
#include "function/scalar/integer_range.h"

namespace rubato {
namespace {

using namespace datetime;

// The field that counts the days of a unit of months.
CivilField dayWithin(Unit unit) {
  return unit.months == 1   ? CivilField::kDay
         : unit.months == 3 ? CivilField::kDayOfQuarter
                            : CivilField::kDayOfYear;
}

int64_t firstDay(int64_t days, Unit unit) {
  if (unit.months > 0) return days - fieldOf(toCivil(days), dayWithin(unit)) + 1;
  return unit.millis == kMillisPerDay ? days : days - dayOfWeek(days) + 1;
}

Int128 firstMicro(Timestamp time, Unit unit) {
  if (unit.isDayOrLonger()) return Int128{firstDay(time.days(), unit)} * kMicrosPerDay;
  return Int128{time.micros} - floorMod(time.micros, unit.millis * kMicrosPerMilli);
}

int64_t truncateDate(CheckedCall& call, std::string_view name, int64_t days) {
  const Unit* unit = unitNamed(call, name);
  const int64_t first = unit ? firstDay(days, *unit) : 0;
  return isInRange(first, call.resultType()) ? first : failOutOfRange(call);
}

Timestamp truncateTimestamp(CheckedCall& call, std::string_view name, Timestamp time) {
  const Unit* unit = unitNamed(call, name);
  const Int128 first = unit ? firstMicro(time, *unit) : 0;
  return Timestamp::isInRange(first) ? Timestamp{static_cast<int64_t>(first)} : failOutOfRange(call);
}

Int128 truncateZoned(CheckedCall& call, std::string_view name, Int128 stored) {
  const Unit* unit = unitNamed(call, name);
  if (!unit) return 0;
  const ZonedTimestamp time = ZonedTimestamp::unpack(stored);
  int64_t offset = time.offset();
  const Timestamp first{static_cast<int64_t>(firstMicro(plusSeconds(time.instant, offset), *unit))};
  if (unit->isDayOrLonger()) offset = offsetPreferring(offset, time.zone, wholeSeconds(first));
  return ZonedTimestamp{plusSeconds(first, -offset), time.zone}.pack();
}

template <typename Time>
Time truncateTime(CheckedCall& call, std::string_view name, Time time) {
  const Unit* unit = unitNamed(call, name);
  if (!unit) return 0;
  const int64_t picos = timeOfDay(time);
  return withTimeOfDay(time, picos - picos % (unit->millis * kPicosPerMilli));
}

// ---- Whole batches of dates and short timestamps, for a constant unit ----

// Rounds down to a multiple of kSize that lies kShift before an unshifted one. Adding a large multiple first
// makes the division unsigned; the few values too far from 1970 for that give false.
template <uint64_t kSize, uint64_t kShift = 0>
bool floorAll(std::span<const int64_t> values, uint64_t limit, int64_t* out) {
  const uint64_t bias = limit / kSize * kSize + kShift;
  uint64_t bits = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t biased = values[i] + bias;
    bits |= biased;
    out[i] = static_cast<int64_t>(biased / kSize * kSize - bias);
  }
  return bits < 2 * limit;
}

// 1970 began three days after a Monday.
template <uint64_t kPerDay>
bool floorAllToDays(std::span<const int64_t> values, Unit unit, uint64_t limit, int64_t* out) {
  return unit.millis == kMillisPerDay ? floorAll<kPerDay>(values, limit, out)
                                      : floorAll<7 * kPerDay, 3 * kPerDay>(values, limit, out);
}

bool firstDays(std::span<const int64_t> days, Unit unit, int64_t* out) {
  if (unit.months == 0) return unit.isDayOrLonger() && floorAllToDays<1>(days, unit, uint64_t{1} << 30, out);
  if (!extractField(days, dayWithin(unit), out)) return false;
  for (size_t i = 0; i < days.size(); ++i) out[i] = days[i] - out[i] + 1;
  return true;
}

bool firstMicros(std::span<const int64_t> micros, Unit unit, int64_t* out) {
  constexpr uint64_t kLimit = uint64_t{1} << 62;
  if (unit.millis == 1) return floorAll<kMicrosPerMilli>(micros, kLimit, out);
  if (unit.millis == kMillisPerSecond) return floorAll<kMicrosPerSecond>(micros, kLimit, out);
  if (unit.millis == kMillisPerMinute) return floorAll<60 * kMicrosPerSecond>(micros, kLimit, out);
  if (unit.millis == kMillisPerHour) return floorAll<3600 * kMicrosPerSecond>(micros, kLimit, out);
  if (unit.months == 0) return unit.millis > 0 && floorAllToDays<kMicrosPerDay>(micros, unit, kLimit, out);
  if (!firstDays(daysOf(micros), unit, out)) return false;
  for (int64_t& first : std::span(out, micros.size())) first *= kMicrosPerDay;
  return true;
}

template <auto kRow, auto kBatch>
void truncation(ScalarFunction& function) {
  perRow<kRow>(function);
  preferBatch(function, [](std::span<const VectorPtr> arguments, uint32_t rows) -> VectorPtr {
    const Vector& times = *arguments[1];
    if (!arguments[0]->isConstant() || !times.isFlat() || times.physical() != Physical::kInt64)
      return nullptr;
    MutableVectorPtr result = Vector::flat(times.type(), rows);
    const Unit unit = parseUnit(arguments[0]->at<StringView>(0).view());
    return kBatch({times.values<int64_t>(), rows}, unit, result->mutableValues<int64_t>()) ? result : nullptr;
  });
}

}  // namespace

void registerDateTrunc(FunctionRegistry& registry) {
  registry.scalar(
      "date_trunc",
      {"The start of the unit that a time lies in; weeks start on Monday.",
       "date_trunc('quarter', DATE '2024-05-17')", "2024-04-01"},
      {{"(varchar, date) -> date", truncation<truncateDate, firstDays>},
       {"(varchar, timestamp(p)) -> timestamp(p)", truncation<truncateTimestamp, firstMicros>},
       {"(varchar, timestamp(p) with time zone) -> timestamp(p) with time zone", perRow<truncateZoned>},
       {"(varchar, time(p)) -> time(p)", perRow<truncateTime<int64_t>>},
       {"(varchar, time(p) with time zone) -> time(p) with time zone", perRow<truncateTime<Int128>>}});
}

}  // namespace rubato
