// Arrays of evenly spaced integers, dates and timestamps.
#include "function/nested/batch_call.h"
#include "type/calendar.h"

namespace rubato {
namespace {

constexpr int64_t kMaxEntries = 10'000;

// One row's arguments. Timestamps count microseconds.
struct Progression {
  int64_t start = 0;
  int64_t stop = 0;
  Int128 step = 0;
  // If not zero the step is in months, and a day is so many units.
  int64_t unitsPerDay = 0;

  int64_t plusMonths(int64_t time, int64_t months) const {
    return addMonths(floorDiv(time, unitsPerDay), months) * unitsPerDay + floorMod(time, unitsPerDay);
  }

  int64_t wholeMonths(int64_t early, int64_t late) const {
    const CivilDate from = toCivil(floorDiv(early, unitsPerDay));
    const CivilDate to = toCivil(floorDiv(late, unitsPerDay));
    const int64_t months = (to.year - from.year) * 12 + to.month - from.month;
    return months - (plusMonths(early, months) > late ? 1 : 0);
  }

  Int128 count() const {
    if (unitsPerDay == 0) return (Int128{stop} - start) / step + 1;
    return (start <= stop ? wholeMonths(start, stop) : -wholeMonths(stop, start)) / step + 1;
  }

  int64_t at(int64_t index) const {
    const auto distance = static_cast<uint64_t>(step) * index;
    return unitsPerDay == 0 ? static_cast<int64_t>(start + distance)
                            : plusMonths(start, static_cast<int64_t>(distance));
  }
};

Timestamp boundOf(const Vector& argument, uint32_t row) {
  if (argument.physical() == Physical::kInt128) return Timestamp::fromPicos(argument.at<Int128>(row));
  return {argument.at<int64_t>(row)};
}

Progression progressionOf(const BatchCall& call, uint32_t row) {
  Progression terms{boundOf(*call.arguments[0], row).micros, boundOf(*call.arguments[1], row).micros};
  if (call.arguments.size() == 2) {
    terms.step = terms.start <= terms.stop ? 1 : -1;
    return terms;
  }
  terms.step = call.integer(2, row);
  const bool dates = call.arguments[0]->type().is(TypeKind::kDate);
  const Type& stepType = call.arguments[2]->type();
  if (stepType.is(TypeKind::kIntervalYearMonth)) terms.unitsPerDay = dates ? 1 : kMicrosPerDay;
  if (!stepType.is(TypeKind::kIntervalDaySecond)) return terms;
  if (dates && terms.step % kMillisPerDay != 0) {
    call.invalidArgument(row, "sequence step must be a day interval if start and end values are dates");
  }
  terms.step = dates ? terms.step / kMillisPerDay : terms.step * kMicrosPerMilli;
  return terms;
}

// Zero if the row fails.
uint32_t checkedCount(const BatchCall& call, uint32_t row, const Progression& terms) {
  if (terms.step == 0) {
    call.invalidArgument(row, "step must not be zero");
  } else if (terms.step > 0 ? terms.stop < terms.start : terms.stop > terms.start) {
    call.invalidArgument(
        row, "sequence stop value should be {} than or equal to start value if step is {} than zero",
        terms.step > 0 ? "greater" : "less", terms.step > 0 ? "greater" : "less");
  } else if (const Int128 count = terms.count(); count > kMaxEntries) {
    call.invalidArgument(row, "result of sequence function must not have more than {} entries", kMaxEntries);
  } else {
    return static_cast<uint32_t>(count);
  }
  return 0;
}

// Each term of a long timestamp keeps the picoseconds of the start.
BufferPtr withPicos(const BatchCall& call, const ElementRange* ranges, const PodVector<int64_t>& micros) {
  PodVector<Int128> picos(micros.size());
  for (uint32_t row = 0; row < call.rows; ++row) {
    const int64_t fraction = boundOf(*call.arguments[0], row).picos;
    const auto [offset, size] = ranges[row];
    for (uint32_t i = offset; i < offset + size; ++i) picos[i] = Timestamp{micros[i], fraction}.toPicos();
  }
  return picos.release();
}

VectorPtr sequence(const BatchCall& call) {
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  auto* ranges = out->mutableValues<ElementRange>();
  PodVector<int64_t> values;
  uint32_t total = 0;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const Progression terms = progressionOf(call, row);
    const uint32_t count = checkedCount(call, row, terms);
    int64_t* added = values.resize(checkedElementCount(uint64_t{total} + count)) + total;
    for (uint32_t i = 0; i < count; ++i) added[i] = terms.at(i);
    ranges[row] = {total, count};
    total += count;
  }
  const Type& element = call.resultType.children()[0];
  const bool wide = element.physical() == Physical::kInt128;
  out->setChildren({Vector::flat(element, total, wide ? withPicos(call, ranges, values) : values.release())});
  return out;
}

void ofOneType(ScalarFunction& function) {
  function.parameterTypes[0] = function.parameterTypes[1] = function.resultType.children()[0];
  perGeneratingBatch<sequence>(function);
}

}  // namespace

void registerSequence(FunctionRegistry& registry) {
  registry.scalar(
      "sequence",
      {"The values from a start to a stop, up to 10,000. The step is 1 or -1 unless given.",
       "sequence(1, 7, 3)", "[1, 4, 7]"},
      {{"(bigint, bigint) -> array(bigint)", ofOneType},
       {"(bigint, bigint, bigint) -> array(bigint)", ofOneType},
       {"(date, date) -> array(date)", ofOneType},
       {"(date, date, interval day to second) -> array(date)", ofOneType},
       {"(date, date, interval year to month) -> array(date)", ofOneType},
       {"(timestamp(p), timestamp(q), interval day to second) -> array(timestamp(max(p, q)))", ofOneType},
       {"(timestamp(p), timestamp(q), interval year to month) -> array(timestamp(max(p, q)))", ofOneType}});
}

}  // namespace rubato
