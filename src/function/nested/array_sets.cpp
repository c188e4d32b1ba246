// Arrays as sets.
#include "function/nested/batch_call.h"

namespace rubato {
namespace {

void addAll(ElementSet& set, uint32_t source, ElementRange range) {
  for (uint32_t i = range.offset; i < range.offset + range.size; ++i) set.insert({source, i});
}

void addNew(ElementSet& set, uint32_t source, ElementRange range, RangeBuilder& out) {
  for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
    if (set.insert({source, i})) out.add({source, i});
  }
}

VectorPtr distinct(const BatchCall& call) {
  const ArrayArgument arrays(call.arguments[0]);
  ElementSet set({arrays.elements()});
  RangeBuilder out;
  for (uint32_t row = 0; row < call.rows; ++row) {
    set.reset(arrays[row].size);
    addNew(set, 0, arrays[row], out);
    out.endRow();
  }
  return out.finish(call.resultType, {{arrays.elements()}});
}

using Combine = void (*)(ElementSet& set, ElementRange left, ElementRange right, RangeBuilder& out);

template <Combine kCombine>
VectorPtr combining(const BatchCall& call) {
  const ArrayArgument left(call.arguments[0]);
  const ArrayArgument right(call.arguments[1]);
  ElementSet set({left.elements(), right.elements()});
  RangeBuilder out;
  for (uint32_t row = 0; row < call.rows; ++row) {
    set.reset(size_t{left[row].size} + right[row].size);
    kCombine(set, left[row], right[row], out);
    out.endRow();
  }
  return out.finish(call.resultType, {{left.elements(), right.elements()}});
}

void unite(ElementSet& set, ElementRange left, ElementRange right, RangeBuilder& out) {
  addNew(set, 0, left, out);
  addNew(set, 1, right, out);
}

// As in Trino, repeats stay if there is nothing to take away.
void subtract(ElementSet& set, ElementRange left, ElementRange right, RangeBuilder& out) {
  if (right.size == 0) return out.add(0, left);
  addAll(set, 1, right);
  addNew(set, 0, left, out);
}

// As in Trino, in the order of the longer array.
void intersect(ElementSet& set, ElementRange left, ElementRange right, RangeBuilder& out) {
  const uint32_t longer = left.size < right.size ? 1 : 0;
  if (longer == 1) std::swap(left, right);
  addAll(set, 1 - longer, right);
  thread_local std::vector<uint8_t> taken;
  taken.assign(set.size(), 0);
  for (uint32_t i = left.offset; i < left.offset + left.size; ++i) {
    const uint32_t member = set.find({longer, i});
    if (member != ElementSet::kAbsent && !std::exchange(taken[member], 1)) out.add({longer, i});
  }
}

VectorPtr overlap(const BatchCall& call) {
  const ArrayArgument left(call.arguments[0]);
  const ArrayArgument right(call.arguments[1]);
  ElementSet set({left.elements(), right.elements()});
  MutableVectorPtr out = Vector::flat(call.resultType, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    const auto [offset, size] = left[row];
    // A constant's set is built once.
    if (row == 0 || !call.arguments[1]->isConstant()) {
      set.reset(right[row].size);
      addAll(set, 1, right[row]);
    }
    bool found = false;
    for (uint32_t i = offset; i < offset + size && !found; ++i) {
      found = !left.elements()->isNull(i) && set.find({0, i}) != ElementSet::kAbsent;
    }
    out->mutableValues<uint8_t>()[row] = found;
    const bool unknown = !found && size > 0 && set.size() > 0 && (left.hasNull(row) || right.hasNull(row));
    if (unknown) out->mutableNulls()[row] = 1;
  }
  return out;
}

VectorPtr histogram(const BatchCall& call) {
  const ArrayArgument arrays(call.arguments[0]);
  ElementSet set({arrays.elements()});
  RangeBuilder out;
  PodVector<int64_t> counts;
  for (uint32_t row = 0; row < call.rows; ++row) {
    const auto [offset, size] = arrays[row];
    const size_t first = counts.size();
    set.reset(size);
    for (uint32_t i = offset; i < offset + size; ++i) {
      if (arrays.elements()->isNull(i)) continue;
      const size_t entry = first + set.findOrAdd({0, i});
      if (entry == counts.size()) {
        out.add({0, i});
        counts.push_back(0);
      }
      ++counts[entry];
    }
    out.endRow();
  }
  const VectorPtr keys = gatherPicks(call.resultType.children()[0], {&arrays.elements(), 1}, out.picks());
  return out.finishWith(call.resultType,
                        {keys, Vector::flat(Type::bigint(), keys->size(), counts.release())});
}

}  // namespace

void registerArraySets(FunctionRegistry& registry) {
  constexpr std::string_view kOfTwo = "(array(T), array(T)) -> array(T)";
  registry.scalar("array_distinct",
                  {"The first of each set of equal elements.", "array_distinct(ARRAY[2, 1, 2])", "[2, 1]"},
                  {{"(array(T)) -> array(T)", perBatch<distinct>}});
  registry.scalar(
      "array_union",
      {"The distinct elements of either array.", "array_union(ARRAY[1, 2], ARRAY[2, 3])", "[1, 2, 3]"},
      {{kOfTwo, perBatch<combining<unite>>}});
  registry.scalar(
      "array_intersect",
      {"The distinct elements that both arrays have.", "array_intersect(ARRAY[1, 2], ARRAY[2, 3])", "[2]"},
      {{kOfTwo, perBatch<combining<intersect>>}});
  registry.scalar("array_except",
                  {"The distinct elements that only the first array has.",
                   "array_except(ARRAY[1, 2], ARRAY[2, 3])", "[1]"},
                  {{kOfTwo, perBatch<combining<subtract>>}});
  registry.scalar("arrays_overlap",
                  {"Whether the arrays share an element; NULL if only a NULL could be one.",
                   "arrays_overlap(ARRAY[1, 2], ARRAY[2, 3])", "true"},
                  {{"(array(T), array(T)) -> boolean", perBatch<overlap>}});
  registry.scalar(
      "array_histogram",
      {"How often each element that is not NULL occurs.", "array_histogram(ARRAY[5, 7, 5])", "{5=2, 7=1}"},
      {{"(array(T)) -> map(T,bigint)", perBatch<histogram>}});
}

}  // namespace rubato
