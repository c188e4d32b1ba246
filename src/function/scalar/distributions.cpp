// Probability distributions and confidence intervals.
#include <bit>
#include <cmath>
#include <numbers>

#include "function/row_function.h"

namespace rubato {
namespace {

double normalCdf(CheckedCall& call, double mean, double deviation, double value) {
  if (!(deviation > 0)) return call.invalidArgument("standardDeviation must be > 0");
  return 0.5 * (1 + std::erf((value - mean) / (deviation * std::numbers::sqrt2)));
}

// Halley's iteration on the tail, from a guess in closed form that is good to two digits (Winitzki).
double inverseErf(double y) {
  constexpr double kShape = 0.147;
  const double tail = 1 - std::fabs(y);
  if (tail == 0) return y * INFINITY;
  const double logarithm = std::log(tail * (2 - tail));
  const double shift = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  double x = std::sqrt(std::max(0.0, std::sqrt(shift * shift - logarithm / kShape) - shift));
  for (int step = 0; step < 3; ++step) {
    const double excess = tail > 0.5 ? std::erf(x) - std::fabs(y) : tail - std::erfc(x);
    x -= excess / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x) + x * excess);
  }
  return y == 0 ? 0 : std::copysign(x, y);
}

double inverseNormalCdf(CheckedCall& call, double mean, double deviation, double p) {
  if (!(p > 0 && p < 1)) return call.invalidArgument("p must be 0 > p > 1");
  if (!(deviation > 0)) return call.invalidArgument("sd must be > 0");
  return mean + deviation * std::numbers::sqrt2 * inverseErf(2 * p - 1);
}

// Unlike std::lgamma, this writes to no global.
double logGamma(double value) {
  int sign = 0;
  return lgamma_r(value, &sign);
}

class BetaDistribution {
 public:
  BetaDistribution(double a, double b)
      : a_(a), b_(b), logBeta_(logGamma(a) + logGamma(b) - logGamma(a + b)) {}

  double cdf(double x) const {
    if (x == 0 || x == 1) return x;
    const double scale = std::exp(a_ * std::log(x) + b_ * std::log1p(-x) - logBeta_);
    // The fraction converges quickly only below the mean.
    if (x < (a_ + 1) / (a_ + b_ + 2)) return scale * fraction(a_, b_, x) / a_;
    return 1 - scale * fraction(b_, a_, 1 - x) / b_;
  }

  // Bisects the bits of the answer, which ascend as positive doubles do.
  double quantile(double p) const {
    if (p == 0 || p == 1) return p;
    uint64_t low = 0;
    auto high = std::bit_cast<uint64_t>(1.0);
    while (high - low > 1) {
      const uint64_t middle = low + (high - low) / 2;
      (cdf(std::bit_cast<double>(middle)) < p ? low : high) = middle;
    }
    return std::bit_cast<double>(high);
  }

 private:
  // The continued fraction of the incomplete beta function, by Lentz's method.
  static double fraction(double a, double b, double x) {
    constexpr int kMaxTerms = 20'000;
    constexpr double kTiny = 1e-300;
    const auto nonzero = [](double value) { return std::fabs(value) < kTiny ? kTiny : value; };
    double numerators = 1;
    double denominators = 0;
    double value = 1;
    for (int term = 1; term < kMaxTerms; ++term) {
      const int m = term / 2;
      const double factor = term % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
      const double coefficient = factor * x / ((a + term - 1) * (a + term));
      denominators = 1 / nonzero(1 + coefficient * denominators);
      numerators = nonzero(1 + coefficient / numerators);
      value *= numerators * denominators;
      if (!(std::fabs(numerators * denominators - 1) > 1e-15)) break;
    }
    return 1 / value;
  }

  double a_;
  double b_;
  double logBeta_;
};

template <bool kInverse>
double beta(CheckedCall& call, double a, double b, double x) {
  if (!(x >= 0 && x <= 1)) return call.invalidArgument("{} must be in [0, 1]", kInverse ? "p" : "value");
  if (!(a > 0 && b > 0 && a + b < INFINITY)) return call.invalidArgument("a, b must be finite and > 0");
  const BetaDistribution distribution(a, b);
  return kInverse ? distribution.quantile(x) : distribution.cdf(x);
}

template <int kSide>
double wilsonBound(CheckedCall& call, int64_t successes, int64_t trials, double z) {
  if (successes < 0) return call.invalidArgument("number of successes must not be negative");
  if (trials <= 0) return call.invalidArgument("number of trials must be positive");
  if (successes > trials)
    return call.invalidArgument("number of successes must not be larger than number of trials");
  if (!(z >= 0)) return call.invalidArgument("z-score must not be negative");
  const auto n = static_cast<double>(trials);
  const double p = static_cast<double>(successes) / n;
  return (p + z * z / (2 * n) + kSide * z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n))) /
         (1 + z * z / n);
}

}  // namespace

void registerDistributions(FunctionRegistry& registry) {
  constexpr std::string_view kOfThree = "(double, double, double) -> double";
  constexpr std::string_view kOfTrials = "(bigint, bigint, double) -> double";
  registry.scalar(
      "normal_cdf",
      {"Given a mean and a standard deviation, the chance that a normal variable is below a value.",
       "round(normal_cdf(0, 1, 1.96), 3)", "0.975"},
      {{kOfThree, perRow<normalCdf>}});
  registry.scalar("inverse_normal_cdf",
                  {"The value at which normal_cdf is a given chance.",
                   "round(inverse_normal_cdf(0, 1, 0.975), 2)", "1.96"},
                  {{kOfThree, perRow<inverseNormalCdf>}});
  registry.scalar("beta_cdf",
                  {"Given two shape parameters, the chance that a beta variable is below a value.",
                   "round(beta_cdf(2, 1, 0.5), 6)", "0.25"},
                  {{kOfThree, perRow<beta<false>>}});
  registry.scalar(
      "inverse_beta_cdf",
      {"The value at which beta_cdf is a given chance.", "round(inverse_beta_cdf(2, 1, 0.25), 6)", "0.5"},
      {{kOfThree, perRow<beta<true>>}});
  registry.scalar("wilson_interval_lower",
                  {"The lower end of the Wilson score interval for successes, trials and a z-score.",
                   "round(wilson_interval_lower(6, 10, 1), 3)", "0.443"},
                  {{kOfTrials, perRow<wilsonBound<-1>>}});
  registry.scalar(
      "wilson_interval_upper",
      {"The upper end of the Wilson score interval.", "round(wilson_interval_upper(6, 10, 1), 3)", "0.739"},
      {{kOfTrials, perRow<wilsonBound<1>>}});
}

}  // namespace rubato
