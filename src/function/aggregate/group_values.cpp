#include "function/aggregate/group_values.h"

#include <numeric>

#include "vector/vector_builder.h"

namespace rubato {

void GroupValues::set(Rows groups, const Vector& values, Rows rows) {
  // In rows.
  constexpr uint64_t kChunkCost = 16;
  if (rows.empty()) return;
  if (cost_ > 2 * (places_.size() + 4 * kChunkCost)) {
    chunks_ = {get(0, places_.size())};
    for (uint32_t group = 0; group < places_.size(); ++group) places_[group] = {0, group};
    cost_ = places_.size();
  }
  VectorBuilder chunk(type_);
  chunk.append(values, rows);
  for (uint32_t i = 0; i < groups.size(); ++i)
    places_[groups[i]] = {static_cast<uint32_t>(chunks_.size()), i};
  chunks_.push_back(chunk.finish());
  cost_ += rows.size() + kChunkCost;
}

VectorPtr GroupValues::get(uint32_t firstGroup, uint32_t count) const {
  PodVector<uint32_t> groups(count);
  std::iota(groups.begin(), groups.end(), firstGroup);
  return get(groups.first(count));
}

VectorPtr GroupValues::get(Rows groups) const {
  VectorBuilder values(type_);
  PodVector<uint32_t> rows(groups.size());
  for (size_t begin = 0, end = 0; begin < groups.size(); begin = end) {
    const uint32_t chunk = places_[groups[begin]].source;
    for (; end < groups.size() && places_[groups[end]].source == chunk; ++end) rows[end] = rowOf(groups[end]);
    if (chunk == Pick::kNull) {
      values.appendNulls(end - begin);
    } else {
      values.append(*chunks_[chunk], {rows.data() + begin, end - begin});
    }
  }
  return values.finish();
}

}  // namespace rubato
