// The operators on decimals. Operands keep their own scales, so no cast precedes them.
#include "function/row_function.h"
#include "function/scalar/vector_arithmetic.h"
#include "type/decimal.h"

namespace rubato {
namespace {

// The digits by which an argument's scale falls short of the result's.
int32_t shiftOf(const Call& call, size_t argument) {
  return call.resultType().scale() - call.type(argument).scale();
}

Int128 orOverflow(CheckedCall& call, std::optional<Int128> result) {
  if (result) return *result;
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Decimal overflow");
}

Int128 add(CheckedCall& call, Int128 a, Int128 b) {
  return orOverflow(call, addShifted(a, shiftOf(call, 0), b, shiftOf(call, 1)));
}

Int128 subtract(CheckedCall& call, Int128 a, Int128 b) { return add(call, a, -b); }

Int128 multiply(CheckedCall& call, Int128 a, Int128 b) {
  Int128 product = 0;
  const bool fits = !__builtin_mul_overflow(a, b, &product) && fitsPrecision(product);
  return orOverflow(call, fits ? std::optional(product) : std::nullopt);
}

Int128 divide(CheckedCall& call, Int128 a, Int128 b) {
  if (b == 0) return call.fail(ErrorCode::kDivisionByZero, "Division by zero");
  return orOverflow(call, divideShifted(a, shiftOf(call, 0) + call.type(1).scale(), b));
}

Int128 remainder(CheckedCall& call, Int128 a, Int128 b) {
  if (b == 0) return call.fail(ErrorCode::kDivisionByZero, "Division by zero");
  return remainderShifted(a, shiftOf(call, 0), b, shiftOf(call, 1));
}

Int128 negate(Int128 value) { return -value; }

// Below the longest precision, the result type has room for every result.
bool canOverflow(const ScalarFunction& function) {
  return function.resultType.precision() == Type::kMaxDecimalPrecision;
}

template <int kSign>
void sum(ScalarFunction& function) {
  perRow<(kSign > 0 ? add : subtract)>(function);
  function.canFail = canOverflow(function);
  const auto factor = [&](size_t argument) {
    return kPowersOfTen[function.resultType.scale() - function.parameterTypes[argument].scale()];
  };
  preferVectorSum(function, factor(0), kSign * factor(1));
}

void product(ScalarFunction& function) {
  if (function.resultType.scale() > Type::kMaxDecimalPrecision) {
    fail(ErrorCode::kInvalidFunctionArgument, "DECIMAL scale must be in range [0, precision (38)]: {}",
         function.resultType.scale());
  }
  perRow<multiply>(function);
  function.canFail = canOverflow(function);
  preferVectorProduct(function);
}

void negation(ScalarFunction& function) {
  perRow<negate>(function);
  preferVectorScaling(function, -1);
}

}  // namespace

void registerDecimalArithmetic(FunctionRegistry& registry) {
  constexpr std::string_view kSum =
      "(decimal(p,s), decimal(q,t)) -> decimal(min(38, max(p - s, q - t) + max(s, t) + 1), max(s, t))";
  registry.scalar("+", {"Sum of decimals, with the larger scale.", "1.5 + 0.25", "1.75"}, {{kSum, sum<1>}});
  registry.scalar("-", {"Difference of decimals, with the larger scale.", "1.5 - 0.25", "1.25"},
                  {{kSum, sum<-1>}, {"(decimal(p,s)) -> decimal(p,s)", negation}});
  registry.scalar("*", {"Product of decimals; the scales add up.", "1.5 * 0.20", "0.300"},
                  {{"(decimal(p,s), decimal(q,t)) -> decimal(min(38, p + q), s + t)", product}});
  registry.scalar("/", {"Quotient of decimals, rounded to the larger scale.", "2.00 / 3", "0.67"},
                  {{"(decimal(p,s), decimal(q,t)) -> decimal(min(38, p + t + max(t - s, 0)), max(s, t))",
                    perRow<divide>}});
  registry.scalar("mod %", {"Remainder of decimals, with the larger scale.", "mod(7.5, 2)", "1.5"},
                  {{"(decimal(p,s), decimal(q,t)) -> decimal(min(p - s, q - t) + max(s, t), max(s, t))",
                    perRow<remainder>}});
}

}  // namespace rubato
