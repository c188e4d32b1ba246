#pragma once

#include <span>

#include "type/calendar.h"

namespace rubato {

enum class CivilField : uint8_t { kYear, kQuarter, kMonth, kDay };

constexpr int64_t fieldOf(const CivilDate& date, CivilField field) {
  switch (field) {
    case CivilField::kYear:
      return date.year;
    case CivilField::kQuarter:
      return static_cast<uint32_t>(date.month + 2) / 3;
    case CivilField::kMonth:
      return date.month;
    default:
      return date.day;
  }
}

// A field of many dates, with vector instructions. Returns false, and no result, if a date lies before
// 0000-03-01 or some millions of years ahead.
bool extractField(std::span<const int64_t> days, CivilField field, int64_t* out);

}  // namespace rubato
