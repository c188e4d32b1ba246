#include <cmath>
#include <numbers>
#include <random>

#include "function/row_function.h"
#include "function/scalar/integer_range.h"

namespace rubato {
namespace {

int64_t absoluteInteger(CheckedCall& call, int64_t value) {
  if (value >= 0) return value;
  if (isInRange(-Int128{value}, call.resultType())) return -value;
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Value {} is out of range for abs({})", value,
                   call.resultType());
}

Int128 absoluteDecimal(Int128 value) { return value < 0 ? -value : value; }

int64_t signOfExact(Int128 value) { return (value > 0) - (value < 0); }
double signOfFloating(double value) { return value > 0 ? 1 : value < 0 ? -1 : value; }

// C makes 1 of these cases, and Java NaN.
double power(double base, double exponent) {
  return std::fabs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

double logarithm(double base, double value) { return std::log(value) / std::log(base); }
double binaryLogarithm(double value) { return logarithm(2, value); }
double degrees(double radians) { return radians * (180 / std::numbers::pi); }
double radians(double degrees) { return degrees * (std::numbers::pi / 180); }
double arcTangent2(double y, double x) { return std::atan2(y, x); }

double pi() { return std::numbers::pi; }
double euler() { return std::numbers::e; }
double notANumber() { return NAN; }
double infinity() { return INFINITY; }

bool isNan(double value) { return std::isnan(value); }
bool isFinite(double value) { return std::isfinite(value); }
bool isInfinite(double value) { return std::isinf(value); }

std::mt19937_64& generator() {
  thread_local std::mt19937_64 generator(std::random_device{}());
  return generator;
}

double randomFraction() { return std::uniform_real_distribution<double>()(generator()); }

int64_t randomBetween(CheckedCall& call, int64_t start, int64_t stop) {
  if (start >= stop) return call.invalidArgument("start value must be less than stop value");
  return std::uniform_int_distribution<int64_t>(start, stop - 1)(generator());
}

int64_t randomBelow(CheckedCall& call, int64_t bound) {
  if (bound <= 0) return call.invalidArgument("bound must be positive");
  return randomBetween(call, 0, bound);
}

template <auto kFunction>
void random(ScalarFunction& function) {
  perRow<kFunction>(function);
  function.deterministic = false;
}

int64_t bitwiseAnd(int64_t a, int64_t b) { return a & b; }
int64_t bitwiseOr(int64_t a, int64_t b) { return a | b; }
int64_t bitwiseXor(int64_t a, int64_t b) { return a ^ b; }
int64_t bitwiseNot(int64_t value) { return ~value; }

template <double (*kFunction)(double)>
constexpr ScalarOverload kOfDouble = {"(double) -> double", perRow<kFunction>};

void registerPowers(FunctionRegistry& registry) {
  registry.scalar("power pow", {"A number raised to a power.", "power(2, 10)", "1024.0"},
                  {{"(double, double) -> double", perRow<power>}});
  registry.scalar("sqrt", {"Square root.", "sqrt(6.25)", "2.5"}, {kOfDouble<std::sqrt>});
  registry.scalar("cbrt", {"Cube root.", "cbrt(-8)", "-2.0"}, {kOfDouble<std::cbrt>});
  registry.scalar("exp", {"Euler's number raised to a power.", "exp(0)", "1.0"}, {kOfDouble<std::exp>});
  registry.scalar("ln", {"Natural logarithm.", "ln(e())", "1.0"}, {kOfDouble<std::log>});
  registry.scalar("log2", {"Logarithm to base 2.", "log2(8)", "3.0"}, {kOfDouble<binaryLogarithm>});
  registry.scalar("log10", {"Logarithm to base 10.", "log10(1000)", "3.0"}, {kOfDouble<std::log10>});
  registry.scalar("log", {"Logarithm of the second argument to the first as base.", "log(4, 16)", "2.0"},
                  {{"(double, double) -> double", perRow<logarithm>}});
}

void registerTrigonometry(FunctionRegistry& registry) {
  registry.scalar("sin", {"Sine.", "sin(pi() / 2)", "1.0"}, {kOfDouble<std::sin>});
  registry.scalar("cos", {"Cosine.", "cos(pi())", "-1.0"}, {kOfDouble<std::cos>});
  registry.scalar("tan", {"Tangent.", "round(tan(pi() / 4), 6)", "1.0"}, {kOfDouble<std::tan>});
  registry.scalar("asin", {"Arc sine.", "degrees(asin(1))", "90.0"}, {kOfDouble<std::asin>});
  registry.scalar("acos", {"Arc cosine.", "degrees(acos(-1))", "180.0"}, {kOfDouble<std::acos>});
  registry.scalar("atan", {"Arc tangent.", "degrees(atan(1))", "45.0"}, {kOfDouble<std::atan>});
  registry.scalar("atan2", {"The angle of a point, given as y and x.", "degrees(atan2(1, -1))", "135.0"},
                  {{"(double, double) -> double", perRow<arcTangent2>}});
  registry.scalar("sinh", {"Hyperbolic sine.", "round(sinh(1), 3)", "1.175"}, {kOfDouble<std::sinh>});
  registry.scalar("cosh", {"Hyperbolic cosine.", "round(cosh(1), 3)", "1.543"}, {kOfDouble<std::cosh>});
  registry.scalar("tanh", {"Hyperbolic tangent.", "round(tanh(1), 3)", "0.762"}, {kOfDouble<std::tanh>});
  registry.scalar("degrees", {"Radians as degrees.", "degrees(pi())", "180.0"}, {kOfDouble<degrees>});
  registry.scalar("radians", {"Degrees as radians.", "radians(180) = pi()", "true"}, {kOfDouble<radians>});
}

void registerSpecialValues(FunctionRegistry& registry) {
  registry.scalar("pi", {"The number pi.", "pi()", "3.141592653589793"}, {{"() -> double", perRow<pi>}});
  registry.scalar("e", {"Euler's number.", "e()", "2.718281828459045"}, {{"() -> double", perRow<euler>}});
  registry.scalar("nan", {"Not a number.", "nan()", "NaN"}, {{"() -> double", perRow<notANumber>}});
  registry.scalar("infinity", {"Positive infinity.", "infinity()", "Infinity"},
                  {{"() -> double", perRow<infinity>}});
  registry.scalar("is_nan", {"Whether a value is not a number.", "is_nan(0e0 / 0)", "true"},
                  {{"(double) -> boolean", perRow<isNan>}});
  registry.scalar("is_finite",
                  {"Whether a value is neither infinite nor NaN.", "is_finite(1e0 / 0)", "false"},
                  {{"(double) -> boolean", perRow<isFinite>}});
  registry.scalar("is_infinite", {"Whether a value is infinite.", "is_infinite(1e0 / 0)", "true"},
                  {{"(double) -> boolean", perRow<isInfinite>}});
}

void registerBitwise(FunctionRegistry& registry) {
  constexpr std::string_view kBinary = "(bigint, bigint) -> bigint";
  registry.scalar("bitwise_and", {"The bits set in both.", "bitwise_and(12, 10)", "8"},
                  {{kBinary, perRow<bitwiseAnd>}});
  registry.scalar("bitwise_or", {"The bits set in either.", "bitwise_or(12, 10)", "14"},
                  {{kBinary, perRow<bitwiseOr>}});
  registry.scalar("bitwise_xor", {"The bits set in just one.", "bitwise_xor(12, 10)", "6"},
                  {{kBinary, perRow<bitwiseXor>}});
  registry.scalar("bitwise_not", {"Every bit flipped.", "bitwise_not(12)", "-13"},
                  {{"(bigint) -> bigint", perRow<bitwiseNot>}});
}

}  // namespace

void registerMathFunctions(FunctionRegistry& registry) {
  registry.scalar("abs", {"Absolute value.", "abs(-7)", "7"},
                  {{"(I) -> I", perRow<absoluteInteger>},
                   {"(F) -> F", perRow<static_cast<double (*)(double)>(std::fabs)>},
                   {"(decimal(p,s)) -> decimal(p,s)", perRow<absoluteDecimal>}});
  registry.scalar("sign", {"-1, 0 or 1, as a number is negative, zero or positive.", "sign(-2.5)", "-1"},
                  {{"(I) -> I", perRow<signOfExact>},
                   {"(F) -> F", perRow<signOfFloating>},
                   {"(decimal) -> decimal(1,0)", perRow<signOfExact>}});
  registry.scalar(
      "random rand",
      {"A random double below 1, or an integer below a bound, from 0 or from a start.", "random(5, 6)", "5"},
      {{"() -> double", random<randomFraction>},
       {"(I) -> I", random<randomBelow>},
       {"(I, I) -> I", random<randomBetween>}});
  registerPowers(registry);
  registerTrigonometry(registry);
  registerSpecialValues(registry);
  registerBitwise(registry);
}

}  // namespace rubato
