// approx_percentile and numeric_histogram, whose rows are the centroids of centroids.h.
#include <cmath>

#include "function/aggregate/accumulators.h"
#include "function/aggregate/centroids.h"
#include "function/aggregate/key_order.h"
#include "function/aggregate/row_collector.h"
#include "function/row_function.h"
#include "type/value.h"

namespace rubato {
namespace {

using Types = std::span<const Type>;
using Columns = std::span<const MutableVectorPtr>;
using Vectors = std::span<const VectorPtr>;

void require(bool holds, std::string_view message) {
  if (!holds) fail(ErrorCode::kInvalidFunctionArgument, "{}", message);
}

// The columns are means and weights, and there is one setting.
class CentroidCollector : public RowCollector {
 protected:
  CentroidCollector(const Type& setting, Type result)
      : RowCollector(std::array{Type::doublePrecision(), Type::doublePrecision()}, {&setting, 1},
                     Growth::kShrinks),
        result_(std::move(result)) {}

  void addPoints(const GroupIds& groups, const VectorPtr& values, VectorPtr weights,
                 const VectorPtr& setting) {
    if (!weights) weights = Vector::constant(Value::ofDouble(Type::doublePrecision(), 1), groups.rows);
    RowCollector::add(groups, std::array{values, std::move(weights), setting});
  }

  // Replaces the rows' centroids by the fewer that `shrink` makes of them.
  static size_t shrinkRows(Columns columns, Rows rows, const auto& shrink) {
    auto* means = columns[0]->mutableValues<double>();
    auto* weights = columns[1]->mutableValues<double>();
    PodVector<Centroid> points(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) points[i] = {means[rows[i]], weights[rows[i]]};
    const Centroids left = shrink(Centroids(points.data(), points.size()));
    for (size_t i = 0; i < left.size(); ++i) {
      means[rows[i]] = left[i].mean;
      weights[rows[i]] = left[i].weight;
    }
    return left.size();
  }

  static Centroids centroidsOf(const GroupLists& lists, uint32_t group, PodVector<Centroid>& points) {
    const ElementRange range = lists.ranges[group];
    points.resize(range.size);
    for (uint32_t i = 0; i < range.size; ++i) {
      points[i] = {lists.columns[0]->at<double>(range.offset + i),
                   lists.columns[1]->at<double>(range.offset + i)};
    }
    return {points.data(), points.size()};
  }

  // Doubles as a vector of reals, doubles or bigints.
  static MutableVectorPtr numbers(const Type& type, PodVector<double> values) {
    const uint32_t size = values.size();
    if (type.isFloating()) {
      MutableVectorPtr result = Vector::flat(type, size, values.release());
      roundIfReal(*result);
      return result;
    }
    MutableVectorPtr result = Vector::flat(type, size);
    for (uint32_t i = 0; i < size; ++i) {
      const double whole = std::floor(values[i]);
      result->mutableValues<int64_t>()[i] =
          whole >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(whole) + (values[i] - whole >= 0.5);
    }
    return result;
  }

  Type result_;
};

// The arguments are the value, perhaps a weight, the percentile or an array of them, and perhaps an accuracy.
class Percentile final : public CentroidCollector {
 public:
  Percentile(Types parameters, const Type& result)
      : CentroidCollector(parameters[parameters.size() > 2 ? 2 : 1], result) {}

  void add(const GroupIds& groups, Vectors arguments) override {
    const auto all = [&](size_t argument, auto holds) {
      const auto* values = arguments[argument]->values<double>();
      return std::all_of(values, values + groups.rows, holds);
    };
    const bool weighted = arguments.size() > 2;
    require(all(0, [](double value) { return std::isfinite(value); }), "value must be finite");
    require(!weighted || all(1, [](double weight) { return weight >= 1 && weight < INFINITY; }),
            "weight must be finite and >= 1");
    require(arguments.size() < 4 || all(3, [](double accuracy) { return accuracy > 0 && accuracy < 1; }),
            "Percentile accuracy must be strictly between 0 and 1");
    addPoints(groups, arguments[0], weighted ? arguments[1] : nullptr, arguments[weighted ? 2 : 1]);
  }

 private:
  // These are Trino's, so that up to kBuffered values give its answer.
  static constexpr size_t kBuffered = 1260;
  static constexpr double kWorkingCompression = 200;
  static constexpr double kFinalCompression = 100;

  Reducer reducer(Columns columns, Vectors /*settings*/) const override {
    const auto order = std::make_shared<KeyOrder>(columns[0], KeyDirection());
    return [=, fromTop = passes_++ % 2 == 1](uint32_t /*group*/, std::span<uint32_t> rows) {
      KeyOrder::sort({order.get(), 1}, rows);
      if (rows.size() <= kBuffered) return rows.size();
      return shrinkRows(columns, rows, [&](Centroids points) {
        return compressDigest(points, kWorkingCompression, fromTop);
      });
    };
  }

  VectorPtr result(const GroupLists& lists) const override {
    const Vector& setting = *lists.settings[0];
    const bool many = result_.is(TypeKind::kArray);
    const Vector& percentiles = many ? *setting.children()[0] : setting;
    PodVector<double> values(percentiles.size(), 0);
    PodVector<Centroid> points;
    for (uint32_t group = 0; group < lists.size(); ++group) {
      if (lists.ranges[group].size == 0) continue;
      const Centroids digest = compressDigest(centroidsOf(lists, group, points), kFinalCompression, false);
      const ElementRange range = many ? setting.at<ElementRange>(group) : ElementRange{group, 1};
      for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
        require(!percentiles.isNull(i), "Percentile cannot be null");
        const double percentile = percentiles.at<double>(i);
        require(percentile >= 0 && percentile <= 1, "Percentile must be between 0 and 1");
        values[i] = digestQuantile(digest, percentile);
      }
    }
    // The setting has the result's shape, and is NULL for an empty group.
    if (many)
      return withChildren(lists.settings[0], result_, {numbers(result_.children()[0], std::move(values))});
    MutableVectorPtr result = numbers(result_, std::move(values));
    result->setNulls(setting.nullsBuffer());
    return result;
  }

  mutable uint32_t passes_ = 0;
};

// The arguments are the number of buckets, the value, and perhaps a weight.
class NumericHistogram final : public CentroidCollector {
 public:
  NumericHistogram(Types parameters, const Type& result) : CentroidCollector(parameters[0], result) {}

  void add(const GroupIds& groups, Vectors arguments) override {
    addPoints(groups, arguments[1], arguments.size() > 2 ? arguments[2] : nullptr, arguments[0]);
  }

 private:
  // Takes in a hundred points at a time, as Trino does, or more if that would be slow.
  static Centroids summarize(Centroids points, int64_t buckets) {
    constexpr size_t kBuffered = 100;
    require(buckets > 1, "numeric_histogram bucket count must be greater than one");
    const size_t limit = std::min<size_t>(buckets, points.size());
    size_t kept = 0;
    for (size_t next = 0; next < points.size();) {
      const size_t count = std::min(limit + std::max(kBuffered, limit) - kept, points.size() - next);
      std::memmove(points.data() + kept, points.data() + next, count * sizeof(Centroid));
      next += count;
      kept = joinNearest(points.first(kept + count), limit).size();
    }
    return points.first(kept);
  }

  Reducer reducer(Columns columns, Vectors settings) const override {
    return [columns, buckets = settings[0]](uint32_t group, std::span<uint32_t> rows) {
      return shrinkRows(columns, rows,
                        [&](Centroids points) { return summarize(points, buckets->at<int64_t>(group)); });
    };
  }

  VectorPtr result(const GroupLists& lists) const override {
    std::vector<VectorPtr> children;
    for (const VectorPtr& column : lists.columns) {
      PodVector<double> values(column->size());
      std::copy_n(column->values<double>(), values.size(), values.data());
      children.push_back(numbers(result_.children()[0], std::move(values)));
    }
    return lists.nested(result_, std::move(children));
  }
};

void percentile(AggregateFunction& function) {
  function.parameterTypes[0] = Type::doublePrecision();
  accumulateWith<Percentile>(function);
}

}  // namespace

void registerDistributionSummaries(FunctionRegistry& registry) {
  registry.aggregate(
      "approx_percentile",
      {"About the value at a fraction of the sorted input, or at each of an array of fractions. A "
       "weight may come before the fraction.",
       "approx_percentile(x, 0.5) FROM (VALUES 1, 2, 9) t(x)", "2"},
      {{"(bigint, double) -> bigint", percentile},
       {"(F, double) -> F", percentile},
       {"(bigint, array(double)) -> array(bigint)", percentile},
       {"(F, array(double)) -> array(F)", percentile},
       {"(bigint, double, double) -> bigint", percentile},
       {"(F, double, double) -> F", percentile},
       {"(bigint, double, array(double)) -> array(bigint)", percentile},
       {"(F, double, array(double)) -> array(F)", percentile},
       {"(bigint, double, double, double) -> bigint", percentile},
       {"(F, double, double, double) -> F", percentile}});
  registry.aggregate("numeric_histogram",
                     {"Up to n buckets of the values, which may have weights, as a map from mean to weight.",
                      "numeric_histogram(2, x) FROM (VALUES 1e0, 2, 9) t(x)", "{1.5=2.0, 9.0=1.0}"},
                     {{"(bigint, F) -> map(F,F)", accumulateWith<NumericHistogram>},
                      {"(bigint, F, double) -> map(F,F)", accumulateWith<NumericHistogram>}});
}

}  // namespace rubato
