#include "type/decimal.h"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "base/error.h"

namespace rubato {
namespace {

// Holds any product of two decimals. Slow to divide, so only for values that need it.
using Int256 = _BitInt(256);

template <typename T>
T absolute(T value) {
  return value < 0 ? -value : value;
}

template <typename T>
T quotientRounded(T dividend, T divisor) {
  const T quotient = dividend / divisor;
  const T rest = absolute<T>(dividend - quotient * divisor);
  if (rest < absolute(divisor) - rest) return quotient;
  return (dividend < 0) == (divisor < 0) ? quotient + 1 : quotient - 1;
}

std::optional<Int128> checked(Int256 value) {
  if (absolute(value) >= kPowersOfTen[Type::kMaxDecimalPrecision]) return std::nullopt;
  return static_cast<Int128>(value);
}

Int256 shifted(Int128 value, int32_t shift) { return static_cast<Int256>(value) * kPowersOfTen[shift]; }

// Division is exact if both sides are, which they are up to `exactBits` bits and `exactScale` zeros.
template <typename Float>
Float nearest(Int128 value, int32_t scale, int exactBits, int32_t exactScale) {
  if (magnitude(value) >> exactBits == 0 && scale <= exactScale) {
    return static_cast<Float>(static_cast<int64_t>(value)) / static_cast<Float>(kPowersOfTen[scale]);
  }
  char text[48];
  const char* end = fmt::format_to(text, "{}e-{}", value, scale);
  Float result = 0;
  fast_float::from_chars(text, end, result);
  return result;
}

}  // namespace

Int128 divideRounded(Int128 dividend, Int128 divisor) {
  if ((magnitude(dividend) | magnitude(divisor)) >> 63 == 0) {
    return quotientRounded(static_cast<int64_t>(dividend), static_cast<int64_t>(divisor));
  }
  return quotientRounded(dividend, divisor);
}

std::optional<Int128> rescale(Int128 value, int32_t fromScale, int32_t toScale) {
  if (toScale < fromScale) return divideRounded(value, kPowersOfTen[fromScale - toScale]);
  const int32_t shift = toScale - fromScale;
  if (!fitsPrecision(value, Type::kMaxDecimalPrecision - shift)) return std::nullopt;
  return value * kPowersOfTen[shift];
}

std::optional<Int128> divideShifted(Int128 dividend, int32_t shift, Int128 divisor) {
  constexpr int32_t kDigits = Type::kMaxDecimalPrecision;
  if (shift <= kDigits) {
    if (const auto scaled = rescale(dividend, 0, shift)) return divideRounded(*scaled, divisor);
    return checked(quotientRounded<Int256>(shifted(dividend, shift), divisor));
  }
  // A dividend of more than 76 digits leaves more than 38 whatever the divisor.
  const auto partly = rescale(dividend, kDigits, shift);
  return partly ? divideShifted(*partly, kDigits, divisor) : std::nullopt;
}

std::optional<Int128> addShifted(Int128 a, int32_t shiftA, Int128 b, int32_t shiftB) {
  return checked(shifted(a, shiftA) + shifted(b, shiftB));
}

Int128 remainderShifted(Int128 a, int32_t shiftA, Int128 b, int32_t shiftB) {
  const auto left = rescale(a, 0, shiftA);
  const auto right = rescale(b, 0, shiftB);
  if (left && right) return *left % *right;
  return static_cast<Int128>(shifted(a, shiftA) % shifted(b, shiftB));
}

double decimalToDouble(Int128 value, int32_t scale) { return nearest<double>(value, scale, 53, 22); }

float decimalToFloat(Int128 value, int32_t scale) { return nearest<float>(value, scale, 24, 10); }

Type asDecimalType(const Type& type) {
  switch (type.kind()) {
    case TypeKind::kTinyint:
      return Type::decimal(3, 0);
    case TypeKind::kSmallint:
      return Type::decimal(5, 0);
    case TypeKind::kInteger:
      return Type::decimal(10, 0);
    case TypeKind::kBigint:
      return Type::decimal(19, 0);
    default:
      return type;
  }
}

}  // namespace rubato
