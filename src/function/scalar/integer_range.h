#pragma once

#include <cstdint>
#include <limits>

#include "base/int128.h"
#include "type/type.h"

namespace rubato {

// The largest stored value of a decimal, or of a type that is physically kInt64.
inline Int128 largestValue(const Type& type) {
  switch (type.kind()) {
    case TypeKind::kTinyint:
      return std::numeric_limits<int8_t>::max();
    case TypeKind::kSmallint:
      return std::numeric_limits<int16_t>::max();
    case TypeKind::kInteger:
    case TypeKind::kDate:
    case TypeKind::kIntervalYearMonth:
      return std::numeric_limits<int32_t>::max();
    case TypeKind::kDecimal:
      return kPowersOfTen[type.precision()] - 1;
    default:
      return std::numeric_limits<int64_t>::max();
  }
}

inline bool isInRange(Int128 value, const Type& type) {
  const Int128 largest = largestValue(type);
  return value <= largest && value >= -largest - !type.is(TypeKind::kDecimal);
}

}  // namespace rubato
