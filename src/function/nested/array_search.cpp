// Finding an element of an array by its position or its value.
#include <algorithm>

#include "function/nested/batch_call.h"
#include "function/nested/map_keys.h"
#include "function/nested/nested_comparison.h"
#include "type/value.h"
#include "type/value_text.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

constexpr Pick kNoElement{Pick::kNull, 0};

template <typename PickAt>
VectorPtr pickOnePerRow(const BatchCall& call, const VectorPtr& source, PickAt pickAt) {
  PodVector<Pick> picks(call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) picks[row] = pickAt(row);
  return gatherPicks(call.resultType, {&source, 1}, picks.first(call.rows));
}

bool anyNull(const BatchCall& call, uint32_t row) {
  return call.arguments[0]->isNull(row) || call.arguments[1]->isNull(row);
}

VectorPtr cardinality(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  MutableVectorPtr sizes = Vector::flat(call.resultType, call.rows);
  auto* out = sizes->mutableValues<int64_t>();
  for (uint32_t row = 0; row < call.rows; ++row) out[row] = arrays[row].size;
  return sizes;
}

void failSubscript(const BatchCall& call, uint32_t row, int64_t index, uint32_t size) {
  if (index == 0) return call.invalidArgument(row, "SQL array indices start at 1");
  if (index < 0) return call.invalidArgument(row, "Array subscript is negative: {}", index);
  call.invalidArgument(row, "Array subscript must be less than or equal to array length: {} > {}", index,
                       size);
}

VectorPtr subscript(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  return pickOnePerRow(call, arrays.child(), [&](uint32_t row) {
    const ElementRange range = arrays[row];
    const int64_t index = call.integer(1, row);
    if (index >= 1 && index <= range.size) return Pick{0, range.offset + static_cast<uint32_t>(index - 1)};
    if (!anyNull(call, row)) failSubscript(call, row, index, range.size);
    return kNoElement;
  });
}

VectorPtr elementAt(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  return pickOnePerRow(call, arrays.child(), [&](uint32_t row) {
    const ElementRange range = arrays[row];
    const int64_t index = call.integer(1, row);
    if (index == 0 && !anyNull(call, row)) failSubscript(call, row, index, range.size);
    const auto position = static_cast<uint64_t>(index < 0 ? range.size + index : index - 1);
    return position < range.size ? Pick{0, range.offset + static_cast<uint32_t>(position)} : kNoElement;
  });
}

// Looks in each array of the first argument for that row's value of the second.
class Matcher {
 public:
  explicit Matcher(const BatchCall& call) : call_(call), arrays_(call.arguments[0]) {}

  const ArrayArgument& arrays() const { return arrays_; }

  // The first equal element from `from` on, or the array's size. NULL elements are passed over; one that
  // holds a NULL and so may be equal fails the row, as in Trino.
  uint32_t find(uint32_t row, uint32_t from = 0) const {
    const Type& type = arrays_.elements()->type();
    if (!type.comparesAsStored()) return findCell(row, from);
    return visitScalar(type.physical(), [&]<typename T>() { return findValue<T>(row, from); });
  }

 private:
  template <typename T>
  uint32_t findValue(uint32_t row, uint32_t from) const {
    const auto [offset, size] = arrays_[row];
    const T* values = arrays_.elements()->values<T>() + offset;
    const uint8_t* nulls = arrays_.elements()->nulls();
    const T wanted = call_.arguments[1]->at<T>(row);
    while (from < size && (values[from] != wanted || (nulls && nulls[offset + from]))) ++from;
    return from;
  }

  uint32_t findCell(uint32_t row, uint32_t from) const {
    const auto [offset, size] = arrays_[row];
    for (; from < size; ++from) {
      if (arrays_.elements()->isNull(offset + from)) continue;
      const std::optional<bool> equal =
          equalCells({*arrays_.elements(), offset + from}, {*call_.arguments[1], row});
      if (equal == false) continue;
      if (!equal) {
        call_.fail(row, ErrorCode::kNotSupported,
                   "Searching among elements that contain null is not supported");
      }
      break;
    }
    return from;
  }

  const BatchCall& call_;
  ArrayArgument arrays_;
};

VectorPtr contains(const BatchCall& call) {
  const Matcher matcher(call);
  MutableVectorPtr found = Vector::flat(call.resultType, call.rows);
  auto* out = found->mutableValues<uint8_t>();
  for (uint32_t row = 0; row < call.rows; ++row) {
    out[row] = matcher.find(row) < matcher.arrays()[row].size;
    if (matcher.arrays().hasNull(row) && !out[row]) found->mutableNulls()[row] = 1;
  }
  return found;
}

VectorPtr position(const BatchCall& call) {
  const Matcher matcher(call);
  MutableVectorPtr positions = Vector::flat(call.resultType, call.rows);
  auto* out = positions->mutableValues<int64_t>();
  for (uint32_t row = 0; row < call.rows; ++row) {
    const uint32_t index = matcher.find(row);
    out[row] = index < matcher.arrays()[row].size ? index + 1 : 0;
  }
  return positions;
}

VectorPtr removeEqual(const BatchCall& call) {
  const Matcher matcher(call);
  RangeBuilder kept;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const ElementRange range = matcher.arrays()[row];
    for (uint32_t from = 0; from < range.size;) {
      const uint32_t match = matcher.find(row, from);
      kept.add(0, {range.offset + from, match - from});
      from = match + 1;
    }
    kept.endRow();
  }
  return kept.finish(call.resultType, {{matcher.arrays().elements()}});
}

template <bool kRequired>
VectorPtr valueForKey(const BatchCall& call) {
  KeyFinder finder(call.arguments[0], call.arguments[1]);
  return pickOnePerRow(call, finder.values(), [&](uint32_t row) {
    if (anyNull(call, row)) return kNoElement;
    if (const std::optional<uint32_t> entry = finder.find(row)) return Pick{0, *entry};
    if constexpr (kRequired) {
      const Value key = call.arguments[1]->valueAt(row);
      call.invalidArgument(row, "Key not present in map: {}",
                           key.type().isText() ? key.asString() : toSqlLiteral(key));
    }
    return kNoElement;
  });
}

template <auto kSearch>
void searching(ScalarFunction& function) {
  installBatchCall(function, kSearch, function.parameterTypes[1].isNested());
}

// Knuth, Morris and Pratt's search, which takes linear time.
class SequenceFinder {
 public:
  SequenceFinder(const Vector& elements, const Vector& patterns) : elements_(elements), patterns_(patterns) {}

  bool finds(ElementRange array, ElementRange pattern) {
    if (pattern.size > array.size) return false;
    pattern_ = pattern;
    borders_.resize(pattern.size + 1)[std::min(pattern.size, 1U)] = 0;
    for (uint32_t i = 1; i < pattern.size; ++i)
      borders_[i + 1] = extend(borders_[i], patterns_, pattern.offset + i);
    uint32_t matched = 0;
    for (uint32_t i = 0; i < array.size && matched < pattern.size; ++i) {
      matched = extend(matched, elements_, array.offset + i);
    }
    return matched == pattern.size;
  }

 private:
  // How much of the pattern is matched after one more element.
  uint32_t extend(uint32_t matched, const Vector& source, uint32_t element) const {
    while (compareRows(source, element, patterns_, pattern_.offset + matched) != 0) {
      if (matched == 0) return 0;
      matched = borders_[matched];
    }
    return matched + 1;
  }

  const Vector& elements_;
  const Vector& patterns_;
  ElementRange pattern_{};
  // For each length, that of the longest shorter prefix of the pattern that also ends the prefix of that
  // length.
  PodVector<uint32_t> borders_;
};

VectorPtr containsSequence(const BatchCall& call) {
  const RangeReader arrays(*call.arguments[0]);
  const RangeReader patterns(*call.arguments[1]);
  SequenceFinder finder(*arrays.child(), *patterns.child());
  MutableVectorPtr found = Vector::flat(call.resultType, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    found->mutableValues<uint8_t>()[row] = finder.finds(arrays[row], patterns[row]);
  }
  return found;
}

}  // namespace

void registerArraySearch(FunctionRegistry& registry) {
  registry.scalar("[]",
                  {"The element at a position, from 1, or the value for a key. Fails if there is none.",
                   "ARRAY[5, 7][2]", "7"},
                  {{"(array(T), bigint) -> T", perCheckedBatch<subscript>},
                   {"(map(K,V), K) -> V", perCheckedBatch<valueForKey<true>>}});
  registry.scalar(
      "cardinality", {"The number of elements or entries.", "cardinality(ARRAY[5, NULL])", "2"},
      {{"(array(T)) -> bigint", perBatch<cardinality>}, {"(map(K,V)) -> bigint", perBatch<cardinality>}});
  registry.scalar(
      "element_at",
      {"The element at a position, counted from the end if negative, or the value for a key; else NULL.",
       "element_at(ARRAY[5, 7], -1)", "7"},
      {{"(array(T), bigint) -> T", perCheckedBatch<elementAt>},
       {"(map(K,V), K) -> V", perBatch<valueForKey<false>>}});
  registry.scalar("contains",
                  {"Whether an element equals the value; NULL if none does but one is NULL.",
                   "contains(ARRAY[5, 7], 7)", "true"},
                  {{"(array(T), T) -> boolean", searching<contains>}});
  registry.scalar(
      "array_position",
      {"The position of the first element equal to the value, or 0.", "array_position(ARRAY[5, 7], 7)", "2"},
      {{"(array(T), T) -> bigint", searching<position>}});
  registry.scalar(
      "array_remove",
      {"The array without the elements equal to the value.", "array_remove(ARRAY[5, 7, 5], 5)", "[7]"},
      {{"(array(T), T) -> array(T)", searching<removeEqual>}});
  registry.scalar("contains_sequence",
                  {"Whether the second array occurs in the first, unbroken.",
                   "contains_sequence(ARRAY[1, 2, 3], ARRAY[2, 3])", "true"},
                  {{"(array(T), array(T)) -> boolean", perBatch<containsSequence>}});
}

}  // namespace rubato
