#pragma once

#include <vector>

#include "function/nested/nested_vectors.h"

namespace rubato {

// One value of any type for each group, NULL at first. Values are copied in a batch at a time, and the
// replaced ones are dropped when they outnumber the others.
class GroupValues {
 public:
  explicit GroupValues(Type type) : type_(std::move(type)) {}

  void grow(uint32_t groups) { places_.resize(groups, {Pick::kNull, 0}); }
  // Gives groups[i] the value in rows[i].
  void set(Rows groups, const Vector& values, Rows rows);

  // A flat vector.
  VectorPtr get(uint32_t firstGroup, uint32_t count) const;
  VectorPtr get(Rows groups) const;
  // Where the value of a group that has one lies.
  const Vector& vectorOf(uint32_t group) const { return *chunks_[places_[group].source]; }
  uint32_t rowOf(uint32_t group) const { return places_[group].row; }

 private:
  Type type_;
  PodVector<Pick> places_;
  std::vector<VectorPtr> chunks_;
  uint64_t cost_ = 0;
};

}  // namespace rubato
