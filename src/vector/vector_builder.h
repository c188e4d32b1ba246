#pragma once

#include <vector>

#include "vector/string_arena.h"
#include "vector/vector.h"

namespace rubato {

// Collects rows into one flat vector that owns all its memory, strings too.
class VectorBuilder {
 public:
  explicit VectorBuilder(Type type);

  uint32_t size() const { return size_; }

  void append(const Vector& vector);
  void append(const Vector& vector, Rows rows);
  void append(const Value& value);
  void appendNulls(uint32_t count);

  // What has been collected so far, for types that are not nested. Appending may move it.
  template <typename T>
  const T* values() const {
    return reinterpret_cast<const T*>(values_.data());
  }
  const uint8_t* nulls() const { return nulls_.empty() ? nullptr : nulls_.data(); }

  // Leaves the builder empty.
  MutableVectorPtr finish();

 private:
  // Rows of a flat vector; null means the first `count`.
  void appendFlat(const Vector& flat, const uint32_t* rows, uint32_t count);
  void appendElements(const Vector& flat, ElementRange* ranges, uint32_t count);
  // Room for `count` more rows that are not NULL.
  void* grow(uint32_t count);
  uint8_t* lastNulls(uint32_t count);

  Type type_;
  size_t width_;
  uint32_t size_ = 0;
  PodVector<uint8_t> values_;
  PodVector<uint8_t> nulls_;
  StringArena strings_;
  std::vector<VectorBuilder> children_;
};

}  // namespace rubato
