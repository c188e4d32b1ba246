// Functions that call a lambda once for each element of an array or entry of a map.
#include "function/lambda/callable.h"
#include "function/nested/map_keys.h"
#include "function/nested/nested_vectors.h"
#include "function/registry.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// The first argument, and the lambda's result for each of its elements.
struct Mapped {
  VectorPtr input;
  VectorPtr results;
};

Mapped mapElements(const LambdaCall& call) {
  VectorPtr input = packChildren(call.arguments[0]);
  VectorPtr results = call.lambdas[0]->call(input->children(), ownersOf(rangesOf(*input)),
                                            input->children()[0]->size(), call.errors);
  return {std::move(input), std::move(results)};
}

// Also for the values of maps.
VectorPtr transform(const LambdaCall& call) {
  const auto [input, results] = mapElements(call);
  std::vector<VectorPtr> children = input->children();
  children.back() = results;
  return withChildren(input, call.resultType, std::move(children));
}

VectorPtr transformKeys(const LambdaCall& call) {
  const auto [input, keys] = mapElements(call);
  VectorPtr maps = withChildren(input, call.resultType, {keys, input->children()[1]});
  checkMapKeys(*maps, call.errors);
  return maps;
}

VectorPtr filter(const LambdaCall& call) {
  const auto [input, verdicts] = mapElements(call);
  const uint32_t count = verdicts->size();
  const auto* values = verdicts->values<uint8_t>();
  const uint8_t* nulls = verdicts->nulls();
  PodVector<uint32_t> kept(count);
  PodVector<uint32_t> keptBefore(size_t{count} + 1);
  uint32_t keptCount = 0;
  for (uint32_t i = 0; i < count; ++i) {
    keptBefore[i] = keptCount;
    kept[keptCount] = i;
    keptCount += values[i] & (nulls ? nulls[i] ^ 1U : 1U);
  }
  keptBefore[count] = keptCount;

  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  std::ranges::transform(rangesOf(*input), out->mutableValues<ElementRange>(), [&](ElementRange range) {
    const uint32_t begin = keptBefore[range.offset];
    return ElementRange{begin, keptBefore[range.offset + range.size] - begin};
  });
  out->setNulls(input->nullsBuffer());
  std::vector<VectorPtr> children = input->children();
  for (VectorPtr& child : children) child = take(child, kept.first(keptCount));
  out->setChildren(std::move(children));
  return out;
}

// As the search ends at the first decisive element, only a failure before that one counts.
void failUndecided(const Vector& arrays, const uint8_t* decisive, const RowErrors& failed,
                   RowErrors& errors) {
  for (uint32_t row = 0; row < arrays.size(); ++row) {
    const ElementRange range = rangesOf(arrays)[row];
    for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
      if (failed.at(i)) errors.add(row, failed.at(i));
      if (decisive[i]) break;
    }
  }
}

// For each of the flags, how many before it are set; then the total.
PodVector<uint32_t> runningCounts(const uint8_t* flags, uint32_t count) {
  PodVector<uint32_t> counts(size_t{count} + 1);
  uint32_t sum = 0;
  for (uint32_t i = 0; i < count; ++i) {
    counts[i] = sum;
    sum += flags[i];
  }
  counts[count] = sum;
  return counts;
}

bool anyWithin(const PodVector<uint32_t>& counts, ElementRange range) {
  return counts[range.offset] != counts[range.offset + range.size];
}

// kFound if the lambda gives kSought for an element, else NULL if it gives NULL for one, else the opposite.
template <bool kSought, bool kFound>
VectorPtr match(const LambdaCall& call) {
  const VectorPtr input = packChildren(call.arguments[0]);
  const std::span<const ElementRange> ranges = rangesOf(*input);
  const uint32_t count = input->children()[0]->size();
  RowErrors failed;
  const VectorPtr verdicts = call.lambdas[0]->tryCall(input->children(), ownersOf(ranges), count, failed);
  const auto* values = verdicts->values<uint8_t>();
  const uint8_t* nulls = verdicts->nulls();
  PodVector<uint8_t> decisive(count);
  std::transform(values, values + count, decisive.data(),
                 [](uint8_t value) { return (value != 0) == kSought; });
  if (nulls) std::transform(decisive.begin(), decisive.end(), nulls, decisive.data(), std::greater<>());
  if (!failed.empty()) failUndecided(*input, decisive.data(), failed, call.errors);

  const PodVector<uint32_t> hits = runningCounts(decisive.data(), count);
  MutableVectorPtr out = Vector::flat(Type::boolean(), call.rows);
  std::ranges::transform(ranges, out->mutableValues<uint8_t>(),
                         [&](ElementRange range) { return anyWithin(hits, range) == kFound; });
  if (!nulls) {
    out->setNulls(input->nullsBuffer());
    return out;
  }
  const PodVector<uint32_t> unknowns = runningCounts(nulls, count);
  uint8_t* outNulls = out->mutableNulls();
  for (uint32_t row = 0; row < call.rows; ++row) {
    outNulls[row] = input->isNull(row) || (!anyWithin(hits, ranges[row]) && anyWithin(unknowns, ranges[row]));
  }
  return out;
}

bool hasNullArgument(const LambdaCall& call, uint32_t row) {
  return call.arguments[0]->isNull(row) || call.arguments[1]->isNull(row);
}

// The last child of each of the two arguments, lined up.
class Pairs {
 public:
  explicit Pairs(const LambdaCall& call) : shape_(Vector::flat(call.resultType, call.rows)) {}

  // Room for `size` pairs in the next row, with NULL on both sides.
  void addRow(uint32_t row, uint32_t size) {
    const auto begin = static_cast<uint32_t>(picks_[0].size());
    shape_->mutableValues<ElementRange>()[row] = {begin, size};
    for (PodVector<Pick>& picks : picks_)
      picks.resize(checkedElementCount(uint64_t{begin} + size), {Pick::kNull, 0});
    rowBegin_ = begin;
  }
  void addNullRow(uint32_t row) {
    addRow(row, 0);
    shape_->mutableNulls()[row] = 1;
  }
  void set(size_t side, uint32_t position, uint32_t element) {
    picks_[side][rowBegin_ + position] = {0, element};
  }

  // The lambda takes `leading` and then the pair, and the result's children are `leading` and its results.
  VectorPtr combine(const LambdaCall& call, std::span<const VectorPtr> sides,
                    std::vector<VectorPtr> leading) {
    const auto count = static_cast<uint32_t>(picks_[0].size());
    std::vector<VectorPtr> arguments = leading;
    for (const size_t side : {0, 1}) {
      const VectorPtr& values = sides[side]->leaf().children().back();
      arguments.push_back(gatherPicks(values->type(), {&values, 1}, picks_[side].first(count)));
    }
    leading.push_back(
        call.lambdas[0]->call(std::move(arguments), ownersOf(rangesOf(*shape_)), count, call.errors));
    shape_->setChildren(std::move(leading));
    return shape_;
  }

 private:
  MutableVectorPtr shape_;
  PodVector<Pick> picks_[2];
  size_t rowBegin_ = 0;
};

VectorPtr zipWith(const LambdaCall& call) {
  const RangeReader sides[] = {RangeReader(*call.arguments[0]), RangeReader(*call.arguments[1])};
  Pairs pairs(call);
  for (uint32_t row = 0; row < call.rows; ++row) {
    if (hasNullArgument(call, row)) {
      pairs.addNullRow(row);
      continue;
    }
    const ElementRange ranges[] = {sides[0][row], sides[1][row]};
    pairs.addRow(row, std::max(ranges[0].size, ranges[1].size));
    for (const size_t side : {0, 1}) {
      for (uint32_t i = 0; i < ranges[side].size; ++i) pairs.set(side, i, ranges[side].offset + i);
    }
  }
  return pairs.combine(call, call.arguments, {});
}

VectorPtr mapZipWith(const LambdaCall& call) {
  const VectorPtr maps[] = {trimChildren(call.arguments[0]), trimChildren(call.arguments[1])};
  const RangeReader sides[] = {RangeReader(*maps[0]), RangeReader(*maps[1])};
  const std::vector<VectorPtr> keySources = {sides[0].child(), sides[1].child()};
  ElementSet distinct(keySources);
  PodVector<Pick> keys;
  PodVector<uint32_t> positions;
  Pairs pairs(call);
  for (uint32_t row = 0; row < call.rows; ++row) {
    if (hasNullArgument(call, row)) {
      pairs.addNullRow(row);
      continue;
    }
    const ElementRange ranges[] = {sides[0][row], sides[1][row]};
    distinct.reset(size_t{ranges[0].size} + ranges[1].size);
    uint32_t* position = positions.resize(size_t{ranges[0].size} + ranges[1].size);
    for (const uint32_t side : {0, 1}) {
      for (uint32_t i = 0; i < ranges[side].size; ++i)
        *position++ = distinct.findOrAdd({side, ranges[side].offset + i});
    }
    for (uint32_t i = 0; i < distinct.size(); ++i) keys.push_back(distinct.member(i));
    pairs.addRow(row, distinct.size());
    position = positions.data();
    for (const size_t side : {0, 1}) {
      for (uint32_t i = 0; i < ranges[side].size; ++i) pairs.set(side, *position++, ranges[side].offset + i);
    }
  }
  return pairs.combine(call, maps,
                       {gatherPicks(call.resultType.children()[0], keySources, keys.first(keys.size()))});
}

}  // namespace

void registerElementLambdas(FunctionRegistry& registry) {
  registry.scalar(
      "transform",
      {"The lambda's result for each element.", "transform(ARRAY[1, 2], x -> x * 10)", "[10, 20]"},
      {{"(array(T), function(T,U)) -> array(U)", withLambdas<transform>}});
  registry.scalar(
      "filter",
      {"The elements for which the lambda is true.", "filter(ARRAY[5, -6, NULL], x -> x > 0)", "[5]"},
      {{"(array(T), function(T,boolean)) -> array(T)", withLambdas<filter>}});
  registry.scalar("any_match",
                  {"Whether the lambda is true for some element; NULL if that depends on a NULL.",
                   "any_match(ARRAY[1, 2], x -> x > 1)", "true"},
                  {{"(array(T), function(T,boolean)) -> boolean", withLambdas<match<true, true>>}});
  registry.scalar("all_match",
                  {"Whether the lambda is true for every element; NULL if that depends on a NULL.",
                   "all_match(ARRAY[1, 2], x -> x > 1)", "false"},
                  {{"(array(T), function(T,boolean)) -> boolean", withLambdas<match<false, false>>}});
  registry.scalar("none_match",
                  {"Whether the lambda is true for no element; NULL if that depends on a NULL.",
                   "none_match(ARRAY[1, 2], x -> x > 2)", "true"},
                  {{"(array(T), function(T,boolean)) -> boolean", withLambdas<match<true, false>>}});
  registry.scalar("zip_with",
                  {"The lambda's result for each pair of elements, with the shorter array padded by NULLs.",
                   "zip_with(ARRAY[1, 2], ARRAY[10], (x, y) -> x + coalesce(y, 0))", "[11, 2]"},
                  {{"(array(T), array(U), function(T,U,R)) -> array(R)", withLambdas<zipWith>}});
  registry.scalar("map_filter",
                  {"The entries for which the lambda is true.",
                   "map_filter(MAP(ARRAY[1, 2], ARRAY[5, 0]), (k, v) -> k < v)", "{1=5}"},
                  {{"(map(K,V), function(K,V,boolean)) -> map(K,V)", withLambdas<filter>}});
  registry.scalar("transform_keys",
                  {"The map with the lambda's results as keys.",
                   "transform_keys(MAP(ARRAY[1], ARRAY[5]), (k, v) -> k + v)", "{6=5}"},
                  {{"(map(K,V), function(K,V,R)) -> map(R,V)", checkedWithLambdas<transformKeys>}});
  registry.scalar("transform_values",
                  {"The map with the lambda's results as values.",
                   "transform_values(MAP(ARRAY[1], ARRAY[5]), (k, v) -> k + v)", "{1=6}"},
                  {{"(map(K,V), function(K,V,R)) -> map(K,R)", withLambdas<transform>}});
  registry.scalar(
      "map_zip_with",
      {"For each key of either map, the lambda's result for the key and its two values.",
       "map_zip_with(MAP(ARRAY[1], ARRAY[5]), MAP(ARRAY[1], ARRAY[7]), (k, a, b) -> a * b)", "{1=35}"},
      {{"(map(K,V), map(K,W), function(K,V,W,R)) -> map(K,R)", withLambdas<mapZipWith>}});
}

}  // namespace rubato
