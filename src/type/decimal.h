#pragma once

#include <cstdint>
#include <optional>

#include "base/int128.h"
#include "type/type.h"

// Arithmetic on unscaled decimal values. Rounding is Trino's: a half goes away from zero.
// An empty result means that the value needs more than 38 digits.
namespace rubato {

inline UInt128 magnitude(Int128 value) { return value < 0 ? -static_cast<UInt128>(value) : value; }

inline bool fitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

inline bool fitsPrecision(Int128 value, int32_t precision = Type::kMaxDecimalPrecision) {
  return magnitude(value) < static_cast<UInt128>(kPowersOfTen[precision]);
}

// The divisor must not be zero.
Int128 divideRounded(Int128 dividend, Int128 divisor);

std::optional<Int128> rescale(Int128 value, int32_t fromScale, int32_t toScale);

// dividend * 10^shift / divisor, rounded. The divisor must not be zero, and the shift is 0 to 76.
std::optional<Int128> divideShifted(Int128 dividend, int32_t shift, Int128 divisor);

// a * 10^shiftA + b * 10^shiftB, exact even if a term alone is too long. Shifts are 0 to 38.
std::optional<Int128> addShifted(Int128 a, int32_t shiftA, Int128 b, int32_t shiftB);

// The remainder of a * 10^shiftA by b * 10^shiftB, with the sign of a. One of the shifts is 0; b is not.
Int128 remainderShifted(Int128 a, int32_t shiftA, Int128 b, int32_t shiftB);

// The nearest double and float.
double decimalToDouble(Int128 value, int32_t scale);
float decimalToFloat(Int128 value, int32_t scale);

// The decimal type that an integer type coerces to; a decimal type is returned as it is.
Type asDecimalType(const Type& type);

}  // namespace rubato
