// Where a number lies among buckets, and how alike two vectors are.
#include <cmath>

#include "function/nested/batch_call.h"
#include "function/row_function.h"

namespace rubato {
namespace {

int64_t bucketOfEqualWidth(CheckedCall& call, double value, double first, double second, int64_t count) {
  if (count <= 0) return call.invalidArgument("bucketCount must be greater than 0");
  if (std::isnan(value)) return call.invalidArgument("operand must not be NaN");
  if (!std::isfinite(first)) return call.invalidArgument("first bound must be finite");
  if (!std::isfinite(second)) return call.invalidArgument("second bound must be finite");
  if (first == second) return call.invalidArgument("bounds cannot equal each other");
  const double low = std::min(first, second);
  const double high = std::max(first, second);
  Int128 bucket = 0;
  if (value >= high) {
    bucket = Int128{count} + 1;
  } else if (value >= low) {
    const double place = static_cast<double>(count) * (value - low) / (high - low) + 1;
    bucket = place >= 0x1p63 ? INT64_MAX : std::isnan(place) ? 0 : static_cast<int64_t>(place);
  }
  const Int128 result = first < second ? bucket : count - bucket + 1;
  if (std::max(bucket, result) <= INT64_MAX) return static_cast<int64_t>(result);
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Bucket for value {} is out of range", value);
}

// As in Trino, only the bins that the search meets are checked. Returns what is wrong, if anything.
std::string_view searchBins(double value, const Vector& bins, ElementRange range, int64_t& bucket) {
  if (range.size == 0) return "Bins cannot be an empty array";
  if (std::isnan(value)) return "Operand cannot be NaN";
  const auto binAt = [&](uint32_t i) {
    return bins.isNull(range.offset + i) ? 0 : bins.at<double>(range.offset + i);
  };
  uint32_t low = 0;
  for (uint32_t high = range.size; low < high;) {
    if (binAt(low) > binAt(high - 1)) return "Bin values are not sorted in ascending order";
    const uint32_t middle = low + (high - low) / 2;
    if (!std::isfinite(binAt(middle))) return "Bin value must be finite";
    if (value < binAt(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  bucket = low;
  return {};
}

VectorPtr bucketAmongBins(const BatchCall& call) {
  const ArrayArgument bins(call.arguments[1]);
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    int64_t& bucket = out->mutableValues<int64_t>()[row] = 0;
    const std::string_view problem =
        searchBins(call.arguments[0]->at<double>(row), *bins.elements(), bins[row], bucket);
    if (!problem.empty()) call.invalidArgument(row, "{}", problem);
  }
  return out;
}

// Nothing if a value is NULL.
std::optional<double> normOf(const Vector& values, ElementRange range) {
  double sum = 0;
  for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
    if (values.isNull(i)) return std::nullopt;
    sum += values.at<double>(i) * values.at<double>(i);
  }
  return std::sqrt(sum);
}

VectorPtr cosineSimilarity(const BatchCall& call) {
  const VectorPtr maps[] = {trimChildren(call.arguments[0]), trimChildren(call.arguments[1])};
  const RangeReader left(*maps[0]);
  const RangeReader right(*maps[1]);
  ElementSet keys({left.child(), right.child()});
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    const ElementRange a = left[row];
    const ElementRange b = right[row];
    keys.reset(b.size);
    for (uint32_t i = b.offset; i < b.offset + b.size; ++i) keys.insert({1, i});
    double product = 0;
    for (uint32_t i = a.offset; i < a.offset + a.size; ++i) {
      const uint32_t match = keys.find({0, i});
      if (match == ElementSet::kAbsent) continue;
      product += left.child(1)->at<double>(i) * right.child(1)->at<double>(keys.member(match).row);
    }
    const std::optional<double> aNorm = normOf(*left.child(1), a);
    const std::optional<double> bNorm = normOf(*right.child(1), b);
    out->mutableValues<double>()[row] = aNorm && bNorm ? product / (*aNorm * *bNorm) : 0;
    if (!aNorm || !bNorm) out->mutableNulls()[row] = 1;
  }
  return out;
}

}  // namespace

void registerMeasures(FunctionRegistry& registry) {
  registry.scalar(
      "width_bucket",
      {"A number's bucket, from 1, among n equal ones between two bounds, or among those that start at "
       "the ascending values of an array.",
       "width_bucket(35, 0, 100, 10)", "4"},
      {{"(double, double, double, bigint) -> bigint", perRow<bucketOfEqualWidth>},
       {"(double, array(double)) -> bigint", perCheckedBatch<bucketAmongBins>}});
  registry.scalar("cosine_similarity",
                  {"The cosine of the angle between two sparse vectors.",
                   "cosine_similarity(map(ARRAY['x', 'y'], ARRAY[3, 4]), map(ARRAY['x'], ARRAY[1]))", "0.6"},
                  {{"(map(varchar,double), map(varchar,double)) -> double", perBatch<cosineSimilarity>}});
}

}  // namespace rubato
