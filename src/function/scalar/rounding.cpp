#include <algorithm>
#include <cmath>

#include "function/row_function.h"
#include "function/scalar/integer_range.h"
#include "type/decimal.h"

namespace rubato {
namespace {

using Division = Int128 (*)(Int128 value, Int128 unit);

Int128 divideTowardZero(Int128 value, Int128 unit) { return value / unit; }
Int128 divideUp(Int128 value, Int128 unit) { return value / unit + (value % unit > 0); }
Int128 divideDown(Int128 value, Int128 unit) { return -divideUp(-value, unit); }

template <Division kDivide>
Int128 toWhole(Call& call, Int128 value) {
  return kDivide(value, kPowersOfTen[call.type(0).scale()]);
}

// An integer or decimal with zeros after `places` decimal places, which may be negative.
template <Division kDivide>
Int128 toPlaces(CheckedCall& call, Int128 value, int64_t places) {
  const int64_t dropped = call.type(0).scale() - places;
  if (dropped <= 0) return value;
  if (dropped > Type::kMaxDecimalPrecision) return 0;
  const Int128 result = kDivide(value, kPowersOfTen[dropped]) * kPowersOfTen[dropped];
  if (isInRange(result, call.resultType())) return result;
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Rounding overflows {}: {}", call.resultType(), value);
}

// Trino's steps, since the answer depends on them: round(2.675e0, 2) is 2.68.
double roundFloatingTo(double value, int64_t places) {
  const double factor = std::pow(10.0, static_cast<double>(places));
  const double scaled = std::fabs(value) * factor;
  if (!std::isfinite(scaled)) return value;
  const double size = scaled == 0 ? 0 : std::round(scaled) / factor;
  return value < 0 ? -size : size;
}

double roundFloating(double value) { return value == 0 ? 0 : std::round(value); }

template <double (*kRound)(double)>
constexpr ScalarOverload kOfFloating = {"(F) -> F", perRow<kRound>};

template <Division kDivide>
constexpr ScalarOverload kOfDecimal = {"(decimal(p,s)) -> decimal(p - s + min(s, 1), 0)",
                                       perRow<toWhole<kDivide>>};

constexpr ScalarOverload kOfInteger = {"(I) -> I", passThrough};

}  // namespace

void registerRounding(FunctionRegistry& registry) {
  registry.scalar("floor", {"Rounds down.", "floor(-2.5)", "-3"},
                  {kOfInteger, kOfFloating<std::floor>, kOfDecimal<divideDown>});
  registry.scalar("ceiling ceil", {"Rounds up.", "ceiling(-2.5)", "-2"},
                  {kOfInteger, kOfFloating<std::ceil>, kOfDecimal<divideUp>});
  registry.scalar(
      "round",
      {"Rounds to a whole number or to some decimal places; a half goes away from zero.", "round(-2.345, 2)",
       "-2.350"},
      {kOfInteger,
       kOfFloating<roundFloating>,
       kOfDecimal<divideRounded>,
       {"(I, integer) -> I", perRow<toPlaces<divideRounded>>},
       {"(F, integer) -> F", perRow<roundFloatingTo>},
       {"(decimal(p,s), integer) -> decimal(min(38, p + 1), s)", perRow<toPlaces<divideRounded>>}});
  registry.scalar("truncate",
                  {"Rounds toward zero; a decimal also to some places.", "truncate(-2.59, 1)", "-2.50"},
                  {kOfFloating<std::trunc>,
                   {"(decimal(p,s)) -> decimal(max(1, p - s), 0)", perRow<toWhole<divideTowardZero>>},
                   {"(decimal(p,s), integer) -> decimal(p,s)", perRow<toPlaces<divideTowardZero>>}});
}

}  // namespace rubato
