// Moments about the running mean, which do not cancel as sums of powers would: Welford's updates, and
// Pébay's for the higher moments and for merging.
#include <cmath>

#include "function/aggregate/accumulators.h"
#include "function/aggregate/fixed_states.h"
#include "function/registry.h"

namespace rubato {
namespace {

using Result = std::optional<double>;

// m2, m3 and m4 are sums of powers of the distance from the mean.
struct Spread {
  using Input = double;
  double count, mean, m2;

  void add(double value) {
    const double delta = value - mean;
    mean += delta / ++count;
    m2 += delta * (value - mean);
  }
  void merge(const Spread& other) {
    const double delta = other.mean - mean;
    const double total = count + other.count;
    m2 += other.m2 + delta * delta * count * other.count / total;
    mean += delta * other.count / total;
    count = total;
  }
};

struct Shape {
  using Input = double;
  double count, mean, m2, m3, m4;

  void add(double value) {
    const double before = count++;
    const double delta = value - mean;
    const double step = delta / count;
    const double square = delta * step * before;
    mean += step;
    m4 = m4 + square * (step * step) * (count * count - 3 * count + 3) + 6 * (step * step) * m2 -
         4 * step * m3;
    m3 = m3 + square * step * (count - 2) - 3 * step * m2;
    m2 += square;
  }
  void merge(const Shape& other) {
    const double a = count;
    const double b = other.count;
    const double step = (other.mean - mean) / (a + b);
    const double square = (other.mean - mean) * step * a * b;
    m4 += other.m4 + square * step * step * (a * a - a * b + b * b) +
          6 * step * step * (a * a * other.m2 + b * b * m2) + 4 * step * (a * other.m3 - b * m3);
    m3 += other.m3 + square * step * (a - b) + 3 * step * (a * other.m2 - b * m2);
    m2 += other.m2 + square;
    mean += step * b;
    count = a + b;
  }
};

struct JointSpread {
  using Input = double;
  double count, meanX, meanY, xx, yy, xy;

  void add(double y, double x) {
    const double deltaX = x - meanX;
    const double deltaY = y - meanY;
    ++count;
    meanX += deltaX / count;
    meanY += deltaY / count;
    xx += deltaX * (x - meanX);
    yy += deltaY * (y - meanY);
    xy += deltaX * (y - meanY);
  }
  void merge(const JointSpread& other) {
    const double deltaX = other.meanX - meanX;
    const double deltaY = other.meanY - meanY;
    const double total = count + other.count;
    const double weight = count * other.count / total;
    xx += other.xx + deltaX * deltaX * weight;
    yy += other.yy + deltaY * deltaY * weight;
    xy += other.xy + deltaX * deltaY * weight;
    meanX += deltaX * other.count / total;
    meanY += deltaY * other.count / total;
    count = total;
  }
};

struct LogSum {
  using Input = double;
  double count, sum;

  void add(double value) { merge({1, std::log(value)}); }
  void merge(const LogSum& other) {
    count += other.count;
    sum += other.sum;
  }
};

Result when(bool defined, double value) { return defined ? Result(value) : std::nullopt; }
Result ifFinite(double value) { return when(std::isfinite(value), value); }

Result populationVariance(const Spread& s) { return s.m2 / s.count; }
Result sampleVariance(const Spread& s) { return when(s.count > 1, s.m2 / (s.count - 1)); }
Result populationDeviation(const Spread& s) { return std::sqrt(s.m2 / s.count); }
Result sampleDeviation(const Spread& s) { return when(s.count > 1, std::sqrt(s.m2 / (s.count - 1))); }

Result skewness(const Shape& s) { return when(s.count > 2, std::sqrt(s.count) * s.m3 / std::pow(s.m2, 1.5)); }
Result kurtosis(const Shape& s) {
  const double n = s.count;
  const double divisor = (n - 2) * (n - 3);
  return when(n > 3,
              (n - 1) * n * (n + 1) / divisor * s.m4 / (s.m2 * s.m2) - 3 * ((n - 1) * (n - 1)) / divisor);
}

Result populationCovariance(const JointSpread& s) { return s.xy / s.count; }
Result sampleCovariance(const JointSpread& s) { return when(s.count > 1, s.xy / (s.count - 1)); }
Result correlation(const JointSpread& s) { return ifFinite(s.xy / std::sqrt(s.xx) / std::sqrt(s.yy)); }
Result slope(const JointSpread& s) { return ifFinite(s.xy / s.xx); }
Result intercept(const JointSpread& s) { return ifFinite(s.meanY - s.xy / s.xx * s.meanX); }

Result geometricMean(const LogSum& s) { return std::exp(s.sum / s.count); }

template <typename State, auto kFinish>
constexpr AggregateOverload kOfDoubles = {"(double) -> double",
                                          accumulateWith<FixedStates<State, double>, kFinish>};
template <auto kFinish>
constexpr AggregateOverload kOfPairs = {"(F, F) -> F",
                                        accumulateWith<FixedStates<JointSpread, double>, kFinish>};

void geometricMeanOfIntegers(AggregateFunction& function) {
  function.parameterTypes = {Type::doublePrecision()};
  kOfDoubles<LogSum, geometricMean>.implement(function);
}

void registerOfPairs(FunctionRegistry& registry) {
  registry.aggregate(
      "covar_pop",
      {"The covariance of a population.", "covar_pop(2 * x, x) FROM (VALUES 1e0, 3) t(x)", "2.0"},
      {kOfPairs<populationCovariance>});
  registry.aggregate("covar_samp",
                     {"The covariance of a sample.", "covar_samp(2 * x, x) FROM (VALUES 1e0, 3) t(x)", "4.0"},
                     {kOfPairs<sampleCovariance>});
  registry.aggregate("corr", {"The correlation coefficient.", "corr(-x, x) FROM (VALUES 1, 3) t(x)", "-1.0"},
                     {kOfPairs<correlation>});
  registry.aggregate("regr_slope",
                     {"The slope of the least-squares line through points given as y and x.",
                      "regr_slope(2 * x + 5, x) FROM (VALUES 1e0, 3) t(x)", "2.0"},
                     {kOfPairs<slope>});
  registry.aggregate("regr_intercept",
                     {"Where the least-squares line through points given as y and x meets the y axis.",
                      "regr_intercept(2 * x + 5, x) FROM (VALUES 1e0, 3) t(x)", "5.0"},
                     {kOfPairs<intercept>});
}

}  // namespace

void registerStatistics(FunctionRegistry& registry) {
  registry.aggregate("var_samp variance",
                     {"The variance of a sample.", "var_samp(x) FROM (VALUES 1, 3, 5) t(x)", "4.0"},
                     {kOfDoubles<Spread, sampleVariance>});
  registry.aggregate("var_pop",
                     {"The variance of a population.", "var_pop(x) FROM (VALUES 1, 5) t(x)", "4.0"},
                     {kOfDoubles<Spread, populationVariance>});
  registry.aggregate("stddev_samp stddev",
                     {"The standard deviation of a sample.", "stddev(x) FROM (VALUES 1, 3, 5) t(x)", "2.0"},
                     {kOfDoubles<Spread, sampleDeviation>});
  registry.aggregate(
      "stddev_pop",
      {"The standard deviation of a population.", "stddev_pop(x) FROM (VALUES 1, 5) t(x)", "2.0"},
      {kOfDoubles<Spread, populationDeviation>});
  registry.aggregate(
      "skewness",
      {"The skewness of a population.", "round(skewness(x), 3) FROM (VALUES 1, 1, 4) t(x)", "0.707"},
      {kOfDoubles<Shape, skewness>});
  registry.aggregate(
      "kurtosis",
      {"The excess kurtosis of a sample.", "round(kurtosis(x), 3) FROM (VALUES 1, 2, 3, 4) t(x)", "-1.2"},
      {kOfDoubles<Shape, kurtosis>});
  registry.aggregate("geometric_mean",
                     {"The geometric mean.", "round(geometric_mean(x), 6) FROM (VALUES 2, 8) t(x)", "4.0"},
                     {{"(bigint) -> double", geometricMeanOfIntegers},
                      {"(F) -> F", kOfDoubles<LogSum, geometricMean>.implement}});
  registerOfPairs(registry);
}

}  // namespace rubato
