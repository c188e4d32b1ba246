// Casts among booleans and numbers. "Exact" is an integer or a decimal: an integer has scale 0.
#include <cmath>

#include "function/cast/casts.h"
#include "function/row_function.h"
#include "function/scalar/integer_range.h"
#include "function/scalar/vector_arithmetic.h"
#include "type/decimal.h"
#include "type/value_text.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

std::string floatingText(const Call& call, double value) {
  std::string text;
  appendDoubleText(text, call.type(0), value);
  return text;
}

NoValue failToDecimal(CheckedCall& call, std::string_view value) {
  return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast {} '{}' to {}", castTypeName(call.type(0)),
                   value, castTypeName(call.resultType()));
}

NoValue failOutOfRange(CheckedCall& call, std::string_view value) {
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Out of range for {}: {}", call.resultType(), value);
}

template <typename T>
bool toBoolean(T value) {
  return value != 0;
}

double booleanToFloating(bool value) { return value; }
int64_t booleanToInteger(bool value) { return value; }

Int128 booleanToDecimal(CheckedCall& call, bool value) {
  const Int128 result = value * kPowersOfTen[call.resultType().scale()];
  return isInRange(result, call.resultType()) ? result : failToDecimal(call, "true");
}

// A real result goes straight to a float: by way of a double it could be rounded twice.
template <typename Float>
double integerToFloating(int64_t value) {
  return static_cast<Float>(value);
}
// As in Trino, a short decimal is rounded before the division, and a long one only after it.
template <typename Float>
double shortDecimalToFloating(Call& call, int64_t value) {
  return static_cast<Float>(value) /
         static_cast<Float>(static_cast<int64_t>(kPowersOfTen[call.type(0).scale()]));
}
double decimalToDoubleValue(Call& call, Int128 value) { return decimalToDouble(value, call.type(0).scale()); }
double decimalToRealValue(Call& call, Int128 value) { return decimalToFloat(value, call.type(0).scale()); }
double doubleToReal(double value) { return static_cast<float>(value); }

int64_t floatingToInteger(CheckedCall& call, double value) {
  const Type& type = call.resultType();
  const double rounded = std::round(value);
  const double limit = static_cast<double>(largestValue(type) + 1);
  if (rounded >= -limit && rounded < limit) return static_cast<int64_t>(rounded);
  const std::string text = floatingText(call, value);
  if (type.is(TypeKind::kBigint) && call.type(0).is(TypeKind::kDouble)) {
    return call.fail(ErrorCode::kInvalidCastArgument, "Unable to cast {} to bigint", text);
  }
  if (!std::isnan(value)) return failOutOfRange(call, text);
  return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast {} NaN to {}", call.type(0), type);
}

// By way of the shortest text, so that 0.1e0 becomes 0.1 at any scale.
Int128 floatingToDecimal(CheckedCall& call, double value) {
  const std::string text = floatingText(call, value);
  const auto parsed = parseDecimal(text, call.resultType().scale());
  if (parsed && !parsed->overflow && isInRange(parsed->value, call.resultType())) return parsed->value;
  return failToDecimal(call, text);
}

Int128 exactToExact(CheckedCall& call, Int128 value) {
  const Type& from = call.type(0);
  const Type& to = call.resultType();
  const auto result = rescale(value, from.scale(), to.scale());
  if (result && isInRange(*result, to)) return *result;
  if (from.is(TypeKind::kDecimal) && to.isInteger()) {
    return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast '{}' to {}", *result, castTypeName(to));
  }
  std::string text;
  appendIntegerText(text, from, value);
  return to.isInteger() ? failOutOfRange(call, text) : failToDecimal(call, text);
}

// Whether every value of one exact type is in the range of another.
bool alwaysFits(const Type& from, const Type& to) {
  const auto lowest = rescale(-largestValue(from) - from.isInteger(), from.scale(), to.scale());
  const auto highest = rescale(largestValue(from), from.scale(), to.scale());
  return lowest && highest && isInRange(*lowest, to) && isInRange(*highest, to);
}

// The same 64-bit values as a narrow long decimal.
void passAsNarrow(ScalarFunction& function) {
  preferBatch(function, [type = function.resultType](auto arguments, uint32_t rows) -> VectorPtr {
    const Vector& values = *arguments[0];
    if (!values.isFlat() || values.physical() != Physical::kInt64) return nullptr;
    return std::make_shared<Vector>(type, Physical::kInt64, Encoding::kFlat, rows, values.buffer());
  });
}

void exactCast(ScalarFunction& function) {
  const Type& from = function.parameterTypes[0];
  const Type& to = function.resultType;
  const bool widens = alwaysFits(from, to);
  const int32_t shift = to.scale() - from.scale();
  if (widens && shift == 0 && from.physical() == to.physical()) return passThrough(function);
  perRow<exactToExact>(function);
  function.canFail = !widens;
  if (widens && shift == 0 && to.physical() == Physical::kInt128) {
    function.cheap = true;
    passAsNarrow(function);
  } else if (shift >= 0) {
    preferVectorScaling(function, kPowersOfTen[shift]);
  }
}

Implementation castToFloating(const Type& from, bool toReal) {
  if (from.is(TypeKind::kBoolean)) return perRow<booleanToFloating>;
  if (from.isInteger()) return toReal ? perRow<integerToFloating<float>> : perRow<integerToFloating<double>>;
  if (from.isFloating()) return toReal ? perRow<doubleToReal> : passThrough;
  if (from.physical() == Physical::kInt64) {
    return toReal ? perRow<shortDecimalToFloating<float>> : perRow<shortDecimalToFloating<double>>;
  }
  return toReal ? perRow<decimalToRealValue> : perRow<decimalToDoubleValue>;
}

}  // namespace

Implementation findNumericCast(const Type& from, const Type& to) {
  const auto belongs = [](const Type& type) { return type.isNumeric() || type.is(TypeKind::kBoolean); };
  if (!belongs(from) || !belongs(to)) return nullptr;
  if (to.is(TypeKind::kBoolean))
    return from.isFloating() ? perRow<toBoolean<double>> : perRow<toBoolean<Int128>>;
  if (to.isFloating()) return castToFloating(from, to.is(TypeKind::kReal));
  if (from.is(TypeKind::kBoolean))
    return to.isInteger() ? perRow<booleanToInteger> : perRow<booleanToDecimal>;
  if (from.isFloating()) return to.isInteger() ? perRow<floatingToInteger> : perRow<floatingToDecimal>;
  return exactCast;
}

}  // namespace rubato
