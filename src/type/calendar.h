#pragma once

#include <algorithm>
#include <cstdint>

#include "base/int128.h"

// The proleptic Gregorian calendar, with a year 0. Days count from 1970-01-01.
namespace rubato {

inline constexpr int64_t kMillisPerSecond = 1000;
inline constexpr int64_t kMillisPerMinute = 60 * kMillisPerSecond;
inline constexpr int64_t kMillisPerHour = 60 * kMillisPerMinute;
inline constexpr int64_t kMillisPerDay = 24 * kMillisPerHour;
inline constexpr int64_t kMicrosPerMilli = 1000;
inline constexpr int64_t kMicrosPerSecond = kMillisPerSecond * kMicrosPerMilli;
inline constexpr int64_t kMicrosPerDay = kMillisPerDay * kMicrosPerMilli;
inline constexpr int64_t kPicosPerMicro = 1'000'000;
inline constexpr int64_t kPicosPerMilli = kMicrosPerMilli * kPicosPerMicro;
inline constexpr int64_t kPicosPerSecond = kMicrosPerSecond * kPicosPerMicro;
inline constexpr int64_t kPicosPerDay = kMicrosPerDay * kPicosPerMicro;
inline constexpr int64_t kSecondsPerDay = kMillisPerDay / kMillisPerSecond;

// Division that rounds down, and its remainder, for a positive divisor.
template <typename T>
constexpr T floorDiv(T value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}
template <typename T>
constexpr int64_t floorMod(T value, int64_t divisor) {
  const auto rest = static_cast<int64_t>(value % divisor);
  return rest < 0 ? rest + divisor : rest;
}

struct CivilDate {
  int64_t year;
  int32_t month;  // 1 to 12
  int32_t day;    // 1 to 31
};

constexpr bool isLeapYear(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

constexpr int32_t daysInMonth(int64_t year, int32_t month) {
  return month == 2 ? 28 + isLeapYear(year) : 30 + ((month + month / 8) & 1);
}

// The conversions count from 1 March, so that a leap day ends its year, in eras of 400 years.
inline constexpr int64_t kDaysPerEra = 146097;
inline constexpr int64_t kDaysFromMarchOfYearZero = 719468;

constexpr int64_t toDays(CivilDate date) {
  const int64_t year = date.year - (date.month <= 2);
  const int64_t yearOfEra = floorMod(year, 400);
  const int64_t dayOfYear = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return floorDiv(year, 400) * kDaysPerEra + yearOfEra * 365 + yearOfEra / 4 - yearOfEra / 100 + dayOfYear -
         kDaysFromMarchOfYearZero;
}

// The date that lies `days`, less than 2^30, after 0000-03-01. Has no branches and only 32-bit
// arithmetic, so that loops over it vectorize.
constexpr CivilDate civilAfterMarchOfYearZero(uint32_t days) {
  const uint32_t quarterDays = 4 * days + 3;
  const uint32_t century = quarterDays / uint32_t{kDaysPerEra};
  const uint32_t inCentury = quarterDays % uint32_t{kDaysPerEra} | 3;
  const uint32_t dayOfYear = inCentury % 1461 / 4;
  const uint32_t monthFromMarch = (5 * dayOfYear + 2) / 153;
  const uint32_t nextYear = monthFromMarch >= 10;
  return {.year = 100 * century + inCentury / 1461 + nextYear,
          .month = static_cast<int32_t>(monthFromMarch + 3 - 12 * nextYear),
          .day = static_cast<int32_t>(dayOfYear - (153 * monthFromMarch + 2) / 5 + 1)};
}

constexpr CivilDate toCivil(int64_t days) {
  const int64_t dayOfEra = floorMod(days, kDaysPerEra) + kDaysFromMarchOfYearZero;
  CivilDate date = civilAfterMarchOfYearZero(static_cast<uint32_t>(dayOfEra));
  date.year += 400 * floorDiv(days, kDaysPerEra);
  return date;
}

// 1 for Monday to 7 for Sunday.
constexpr int64_t dayOfWeek(int64_t days) { return (floorMod(days, 7) + 3) % 7 + 1; }

constexpr int64_t dayOfYear(int64_t days) { return days - toDays({toCivil(days).year, 1, 1}) + 1; }

// An ISO week belongs to the year of its Thursday.
constexpr int64_t thursdayOfWeek(int64_t days) { return days - dayOfWeek(days) + 4; }
constexpr int64_t weekOfYear(int64_t days) { return (dayOfYear(thursdayOfWeek(days)) + 6) / 7; }
constexpr int64_t yearOfWeek(int64_t days) { return toCivil(thursdayOfWeek(days)).year; }

// A day that the target month lacks becomes its last day.
constexpr int64_t addMonths(int64_t days, int64_t months) {
  const CivilDate date = toCivil(days);
  const int64_t total = date.year * 12 + date.month - 1 + months;
  const int64_t year = floorDiv(total, 12);
  const auto month = static_cast<int32_t>(floorMod(total, 12) + 1);
  return toDays({year, month, std::min(date.day, daysInMonth(year, month))});
}

// A timestamp of any precision, taken apart.
struct Timestamp {
  int64_t micros = 0;
  // Within the microsecond; never negative.
  int64_t picos = 0;

  // The whole days that 64 bits hold on either side of 1970, less one to leave room for rounding.
  static constexpr int64_t kMaxDays = INT64_MAX / kMicrosPerDay - 1;

  static constexpr bool isInRange(Int128 micros) {
    return micros >= -kMaxDays * kMicrosPerDay && micros <= kMaxDays * kMicrosPerDay;
  }
  static constexpr Timestamp fromPicos(Int128 picos) {
    // Long division in 32-bit steps, of a number made positive: dividing 128 bits at once is a slow call.
    const UInt128 biased = static_cast<UInt128>(picos) + (UInt128{kPicosPerMicro} << 63);
    const auto high = static_cast<uint64_t>(biased >> 32);
    const uint64_t low = (high % kPicosPerMicro) << 32 | static_cast<uint32_t>(biased);
    const uint64_t micros = (high / kPicosPerMicro << 32) + low / kPicosPerMicro - (uint64_t{1} << 63);
    return {static_cast<int64_t>(micros), static_cast<int64_t>(low % kPicosPerMicro)};
  }
  constexpr Int128 toPicos() const { return Int128{micros} * kPicosPerMicro + picos; }
  // To fewer digits after the second; a half goes to the later time.
  constexpr Timestamp rounded(int32_t precision) const {
    if (precision >= 6) {
      const auto unit = static_cast<int64_t>(kPowersOfTen[12 - precision]);
      const int64_t kept = (picos + unit / 2) / unit * unit;
      return {micros + kept / kPicosPerMicro, kept % kPicosPerMicro};
    }
    const auto unit = static_cast<int64_t>(kPowersOfTen[6 - precision]);
    const int64_t rest = floorMod(micros, unit);
    return {micros - rest + (2 * rest >= unit ? unit : 0)};
  }
  constexpr int64_t days() const { return floorDiv(micros, kMicrosPerDay); }
  constexpr int64_t microsOfDay() const { return floorMod(micros, kMicrosPerDay); }
};

}  // namespace rubato
