// Cutting arrays, and putting them together.
#include <algorithm>
#include <array>
#include <numeric>

#include "function/nested/batch_call.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Trino's limits.
constexpr int64_t kMaxCombinationSize = 5;
constexpr uint64_t kMaxCombinedElements = 100'000;
constexpr int64_t kMaxRepeats = 10'000;
constexpr uint64_t kMaxRepeatedBytes = 1'000'000;

// A part of each array. No element is copied.
template <typename Cut>
VectorPtr cutEach(const BatchCall& call, Cut cut) {
  const RangeReader arrays(*call.arguments[0]);
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    out->mutableValues<ElementRange>()[row] =
        call.arguments[0]->isNull(row) ? ElementRange{} : cut(row, arrays[row]);
  }
  out->setChildren({arrays.child()});
  return out;
}

VectorPtr sliceArrays(const BatchCall& call) {
  return cutEach(call, [&](uint32_t row, ElementRange range) {
    const int64_t start = call.integer(1, row);
    const int64_t length = call.integer(2, row);
    if (length < 0) call.invalidArgument(row, "length must be greater than or equal to 0");
    if (start == 0) call.invalidArgument(row, "SQL array indices start at 1");
    const int64_t first = start < 0 ? range.size + start : start - 1;
    if (length < 0 || first < 0 || first >= range.size) return ElementRange{};
    return ElementRange{range.offset + static_cast<uint32_t>(first),
                        static_cast<uint32_t>(std::min(length, range.size - first))};
  });
}

VectorPtr trimArrays(const BatchCall& call) {
  return cutEach(call, [&](uint32_t row, ElementRange range) {
    const int64_t count = call.integer(1, row);
    if (count >= 0 && count <= range.size)
      return ElementRange{range.offset, range.size - static_cast<uint32_t>(count)};
    if (count < 0) {
      call.invalidArgument(row, "size must not be negative: {}", count);
    } else {
      call.invalidArgument(row, "size must not exceed array cardinality {}: {}", range.size, count);
    }
    return ElementRange{};
  });
}

// An argument of the result's type gives its elements, and any other is itself one.
VectorPtr concat(const BatchCall& call) {
  std::vector<VectorPtr> sources;
  std::vector<std::optional<RangeReader>> arrays(call.arguments.size());
  for (const VectorPtr& argument : call.arguments) {
    std::optional<RangeReader>& reader = arrays[sources.size()];
    if (argument->type() == call.resultType) reader.emplace(*argument);
    sources.push_back(reader ? reader->child() : argument);
  }
  RangeBuilder out;
  for (uint32_t row = 0; row < call.rows; ++row) {
    for (uint32_t i = 0; i < arrays.size(); ++i)
      out.add(i, arrays[i] ? (*arrays[i])[row] : ElementRange{row, 1});
    out.endRow();
  }
  return out.finish(call.resultType, {sources});
}

void concatenating(ScalarFunction& function) {
  if (function.parameterTypes.size() < 2)
    fail(ErrorCode::kInvalidFunctionArgument, "There must be two or more arguments to concat");
  perBatch<concat>(function);
}

VectorPtr flattenArrays(const BatchCall& call) {
  const RangeReader outer(*call.arguments[0]);
  const RangeReader inner(*outer.child());
  RangeBuilder out;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const auto [offset, size] = outer[row];
    for (uint32_t i = offset; i < offset + size; ++i) out.add(0, inner[i]);
    out.endRow();
  }
  return out.finish(call.resultType, {{inner.child()}});
}

VectorPtr zip(const BatchCall& call) {
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  auto* ranges = out->mutableValues<ElementRange>();
  uint32_t total = 0;
  for (uint32_t row = 0; row < call.rows; ++row) {
    uint32_t longest = 0;
    for (const VectorPtr& argument : call.arguments)
      longest = std::max(longest, RangeReader(*argument)[row].size);
    ranges[row] = {total, longest};
    total = checkedElementCount(uint64_t{total} + longest);
  }
  std::vector<VectorPtr> fields;
  for (const VectorPtr& argument : call.arguments) {
    const RangeReader arrays(*argument);
    PodVector<Pick> picks(total, {Pick::kNull, 0});
    for (uint32_t row = 0; row < call.rows; ++row) {
      const auto [offset, size] = arrays[row];
      for (uint32_t i = 0; i < size; ++i) picks[ranges[row].offset + i] = {0, offset + i};
    }
    fields.push_back(gatherPicks(argument->type().children()[0], {&arrays.child(), 1}, picks.first(total)));
  }
  out->setChildren({makeRowVector(call.resultType.children()[0], std::move(fields), total)});
  return out;
}

// The n-grams overlap in the argument's own elements.
VectorPtr ngrams(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  PodVector<ElementRange> grams;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const auto [offset, size] = arrays[row];
    const int64_t wanted = call.integer(1, row);
    if (wanted <= 0) call.invalidArgument(row, "N must be positive");
    const auto length = static_cast<uint32_t>(wanted <= 0 ? size : std::min<int64_t>(wanted, size));
    out->mutableValues<ElementRange>()[row] = {checkedElementCount(grams.size()), size - length + 1};
    for (uint32_t i = 0; i + length <= size; ++i) grams.push_back({offset + i, length});
  }
  const uint32_t count = checkedElementCount(grams.size());
  MutableVectorPtr inner = Vector::flat(call.resultType.children()[0], count, grams.release());
  inner->setChildren({arrays.child()});
  out->setChildren({std::move(inner)});
  return out;
}

// How many ways there are to choose, or nothing if the row has failed.
std::optional<uint32_t> countCombinations(const BatchCall& call, uint32_t row, uint32_t size,
                                          int64_t chosen) {
  if (chosen < 0) {
    call.invalidArgument(row, "combination size must not be negative: {}", chosen);
    return std::nullopt;
  }
  if (chosen > kMaxCombinationSize) {
    call.invalidArgument(row, "combination size must not exceed {}: {}", kMaxCombinationSize, chosen);
    return std::nullopt;
  }
  if (chosen > size) return 0;
  uint64_t count = 1;
  for (int64_t i = 1; i <= chosen && count <= kMaxCombinedElements; ++i)
    count = count * (size - chosen + i) / i;
  if (count * chosen <= kMaxCombinedElements) return static_cast<uint32_t>(count);
  call.invalidArgument(row, "combinations exceed max size");
  return std::nullopt;
}

// Advances the lowest position that has room, and puts those below it back to the start.
void nextCombination(std::span<uint32_t> positions) {
  for (uint32_t i = 0; i < positions.size(); ++i) {
    if (++positions[i] < (i + 1 < positions.size() ? positions[i + 1] : ~0U)) return;
    positions[i] = i;
  }
}

VectorPtr combinations(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  RangeBuilder inner;
  uint32_t total = 0;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const auto [offset, size] = arrays[row];
    const int64_t chosen = call.integer(1, row);
    const uint32_t count = countCombinations(call, row, size, chosen).value_or(0);
    std::array<uint32_t, kMaxCombinationSize> positions{};
    std::iota(positions.begin(), positions.end(), 0);
    for (uint32_t i = 0; i < count; ++i) {
      for (int64_t k = 0; k < chosen; ++k) inner.add({0, offset + positions[k]});
      inner.endRow();
      nextCombination(std::span(positions).first(chosen));
    }
    out->mutableValues<ElementRange>()[row] = {total, count};
    total = checkedElementCount(uint64_t{total} + count);
  }
  out->setChildren({inner.finish(call.resultType.children()[0], {{arrays.child()}})});
  return out;
}

// About what Trino takes to hold a value. Counting stops past the limit.
uint64_t bytesOf(const Vector& vector, uint32_t row) {
  if (vector.isNull(row)) return 1;
  if (vector.physical() == Physical::kString) return vector.at<StringView>(row).size();
  if (!vector.type().isNested()) return std::min<size_t>(widthOf(vector.physical()), sizeof(int32_t));
  const bool isRow = vector.physical() == Physical::kRow;
  const auto [offset, size] = isRow ? ElementRange{vector.leafRow(row), 1} : vector.at<ElementRange>(row);
  uint64_t bytes = 0;
  for (uint32_t i = offset; i < offset + size && bytes <= kMaxRepeatedBytes; ++i) {
    for (const VectorPtr& child : vector.leaf().children()) bytes += 1 + bytesOf(*child, i);
  }
  return bytes;
}

bool canRepeat(const BatchCall& call, uint32_t row, int64_t count) {
  if (count < 0) {
    call.invalidArgument(row, "count argument of repeat function must be greater than or equal to 0");
  } else if (count > kMaxRepeats) {
    call.invalidArgument(row, "count argument of repeat function must be less than or equal to {}",
                         kMaxRepeats);
  } else if (count * bytesOf(*call.arguments[0], row) > kMaxRepeatedBytes) {
    call.invalidArgument(row, "result of repeat function must not take more than {} bytes",
                         kMaxRepeatedBytes);
  } else {
    return true;
  }
  return false;
}

VectorPtr repeat(const BatchCall& call) {
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  PodVector<uint32_t> rows;
  for (uint32_t row = 0; row < call.rows; ++row) {
    int64_t count = 0;
    if (call.arguments[1]->isNull(row)) {
      out->mutableNulls()[row] = 1;
    } else if (canRepeat(call, row, call.integer(1, row))) {
      count = call.integer(1, row);
    }
    out->mutableValues<ElementRange>()[row] = {static_cast<uint32_t>(rows.size()),
                                               static_cast<uint32_t>(count)};
    rows.resize(checkedElementCount(rows.size() + count), row);
  }
  const auto total = static_cast<uint32_t>(rows.size());
  out->setChildren({wrap(call.arguments[0], rows.release(), total)});
  return out;
}

void repeating(ScalarFunction& function) {
  perGeneratingBatch<repeat>(function);
  function.handlesNulls = true;
}

}  // namespace

void registerArrayShapes(FunctionRegistry& registry) {
  registry.scalar("slice",
                  {"So many elements from a position on, counted from the end if negative.",
                   "slice(ARRAY[1, 2, 3], 2, 5)", "[2, 3]"},
                  {{"(array(T), bigint, bigint) -> array(T)", perCheckedBatch<sliceArrays>}});
  registry.scalar(
      "trim_array",
      {"The array without so many elements at its end.", "trim_array(ARRAY[1, 2, 3], 1)", "[1, 2]"},
      {{"(array(T), bigint) -> array(T)", perCheckedBatch<trimArrays>}});
  registry.scalar(
      "concat", {"Joins arrays, or an array and an element.", "concat(ARRAY[1], ARRAY[2]) || 3", "[1, 2, 3]"},
      {{"(array(T)...) -> array(T)", concatenating},
       {"(array(T), T) -> array(T)", perBatch<concat>},
       {"(T, array(T)) -> array(T)", perBatch<concat>}});
  registry.scalar("flatten",
                  {"The elements of all inner arrays.", "flatten(ARRAY[ARRAY[1], NULL, ARRAY[2]])", "[1, 2]"},
                  {{"(array(array(T))) -> array(T)", perBatch<flattenArrays>}});
  registry.scalar(
      "zip",
      {"A row for each position of two to five arrays, with NULLs where one is short.",
       "zip(ARRAY[1, 2], ARRAY['a'])", "[{1, a}, {2, NULL}]"},
      {{"(array(A), array(B)) -> array(row(A,B))", perBatch<zip>},
       {"(array(A), array(B), array(C)) -> array(row(A,B,C))", perBatch<zip>},
       {"(array(A), array(B), array(C), array(D)) -> array(row(A,B,C,D))", perBatch<zip>},
       {"(array(A), array(B), array(C), array(D), array(E)) -> array(row(A,B,C,D,E))", perBatch<zip>}});
  registry.scalar("ngrams",
                  {"Every run of n adjacent elements, or the whole array if it is shorter.",
                   "ngrams(ARRAY[1, 2, 3], 2)", "[[1, 2], [2, 3]]"},
                  {{"(array(T), integer) -> array(array(T))", perGeneratingBatch<ngrams>}});
  registry.scalar("combinations",
                  {"Every choice of n elements: n up to 5, and 100,000 elements in all.",
                   "combinations(ARRAY[1, 2, 3], 2)", "[[1, 2], [1, 3], [2, 3]]"},
                  {{"(array(T), integer) -> array(array(T))", perGeneratingBatch<combinations>}});
  registry.scalar("repeat", {"An array of a value so many times, up to 10,000.", "repeat('a', 2)", "[a, a]"},
                  {{"(T, integer) -> array(T)", repeating}});
}

}  // namespace rubato
