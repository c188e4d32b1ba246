// The operators on integers, real and double, and those on intervals that work the same way.
#include <cmath>

#include "function/row_function.h"
#include "function/scalar/integer_range.h"
#include "function/scalar/vector_arithmetic.h"

namespace rubato {
namespace {

int64_t checked(CheckedCall& call, Int128 result, std::string_view operation, char symbol) {
  if (isInRange(result, call.resultType())) [[likely]] {
    return static_cast<int64_t>(result);
  }
  return call.fail(ErrorCode::kNumericValueOutOfRange, "{} {} overflow: {} {} {}", call.resultType(),
                   operation, call.argument<int64_t>(0), symbol, call.argument<int64_t>(1));
}

int64_t add(CheckedCall& call, int64_t a, int64_t b) { return checked(call, Int128{a} + b, "addition", '+'); }

int64_t subtract(CheckedCall& call, int64_t a, int64_t b) {
  return checked(call, Int128{a} - b, "subtraction", '-');
}

int64_t multiply(CheckedCall& call, int64_t a, int64_t b) {
  return checked(call, Int128{a} * b, "multiplication", '*');
}

int64_t divide(CheckedCall& call, int64_t a, int64_t b) {
  if (b == 0) return call.fail(ErrorCode::kDivisionByZero, "Division by zero");
  return b == -1 ? checked(call, -Int128{a}, "division", '/') : a / b;
}

int64_t remainder(CheckedCall& call, int64_t a, int64_t b) {
  if (b == 0) return call.fail(ErrorCode::kDivisionByZero, "Division by zero");
  return b == -1 ? 0 : a % b;
}

int64_t negate(CheckedCall& call, int64_t value) {
  if (isInRange(-Int128{value}, call.resultType())) return -value;
  return call.fail(ErrorCode::kNumericValueOutOfRange, "{} negation overflow: {}", call.resultType(), value);
}

double negateFloating(double value) { return -value; }

double remainderFloating(Call&, double a, double b) { return std::fmod(a, b); }

void addition(ScalarFunction& function) {
  perRow<add>(function);
  preferVectorSum(function, 1, 1);
}

void subtraction(ScalarFunction& function) {
  perRow<subtract>(function);
  preferVectorSum(function, 1, -1);
}

void multiplication(ScalarFunction& function) {
  perRow<multiply>(function);
  preferVectorProduct(function);
}

void negation(ScalarFunction& function) {
  perRow<negate>(function);
  preferVectorScaling(function, -1);
}

}  // namespace

void registerArithmetic(FunctionRegistry& registry) {
  registry.scalar("+", {"Sum of numbers or of intervals.", "2 + 3", "5"},
                  {{"(I, I) -> I", addition},
                   {"(F, F) -> F", vectorFloatingArithmetic},
                   {"(interval day to second, interval day to second) -> interval day to second", addition},
                   {"(interval year to month, interval year to month) -> interval year to month", addition}});
  registry.scalar(
      "-", {"Difference of numbers or of intervals.", "2 - 3", "-1"},
      {{"(I, I) -> I", subtraction},
       {"(F, F) -> F", vectorFloatingArithmetic},
       {"(interval day to second, interval day to second) -> interval day to second", subtraction},
       {"(interval year to month, interval year to month) -> interval year to month", subtraction}});
  registry.scalar("-", {"Negation.", "-(2 + 3)", "-5"},
                  {{"(I) -> I", negation},
                   {"(F) -> F", perRow<negateFloating>},
                   {"(interval day to second) -> interval day to second", negation},
                   {"(interval year to month) -> interval year to month", negation}});
  registry.scalar("*", {"Product of numbers, or of an interval and an integer.", "2 * 3", "6"},
                  {{"(I, I) -> I", multiplication},
                   {"(F, F) -> F", vectorFloatingArithmetic},
                   {"(interval day to second, bigint) -> interval day to second", multiplication},
                   {"(bigint, interval day to second) -> interval day to second", multiplication},
                   {"(interval year to month, bigint) -> interval year to month", multiplication},
                   {"(bigint, interval year to month) -> interval year to month", multiplication}});
  registry.scalar("/", {"Quotient; for integers, without its fraction.", "-7 / 2", "-3"},
                  {{"(I, I) -> I", perRow<divide>}, {"(F, F) -> F", vectorFloatingArithmetic}});
  registry.scalar("mod %", {"Remainder, with the sign of the dividend.", "-7 % 2", "-1"},
                  {{"(I, I) -> I", perRow<remainder>}, {"(F, F) -> F", perRow<remainderFloating>}});
}

}  // namespace rubato
