#pragma once

#include <span>
#include <vector>

#include "type/calendar.h"

namespace rubato {

enum class CivilField : uint8_t { kYear, kQuarter, kMonth, kDay, kDayOfQuarter, kDayOfYear };

// The days of a year that come before a month.
constexpr uint32_t daysBefore(uint32_t month, bool leap) {
  return (367 * month - 362) / 12 - (month > 2 ? 2 - leap : 0);
}

constexpr int64_t fieldOf(const CivilDate& date, CivilField field) {
  switch (field) {
    case CivilField::kYear:
      return date.year;
    case CivilField::kQuarter:
      return static_cast<uint32_t>(date.month + 2) / 3;
    case CivilField::kMonth:
      return date.month;
    case CivilField::kDay:
      return date.day;
    default:
      const bool leap = isLeapYear(date.year);
      const uint32_t first =
          field == CivilField::kDayOfYear ? 1 : static_cast<uint32_t>(date.month - 1) / 3 * 3 + 1;
      return daysBefore(date.month, leap) - daysBefore(first, leap) + date.day;
  }
}

// A field of many dates, with vector instructions. Returns false, and no result, if a date lies before
// 0000-03-01 or some millions of years ahead.
bool extractField(std::span<const int64_t> days, CivilField field, int64_t* out);

// The dates of timestamps.
std::vector<int64_t> daysOf(std::span<const int64_t> micros);

}  // namespace rubato
