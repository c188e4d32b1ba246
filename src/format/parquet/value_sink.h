#pragma once

#include "format/parquet/schema.h"
#include "format/parquet/wanted.h"
#include "type/value.h"
#include "vector/string_arena.h"
#include "vector/vector.h"

namespace rubato::parquet {

// Fills a flat vector from the front, converting stored values to the column's SQL type.
class ValueSink {
 public:
  ValueSink(const FileColumn& column, uint32_t capacity);

  const FileColumn& column() const { return column_; }
  // Room for values that need no conversion; the caller writes them.
  template <typename T>
  T* extend(uint32_t count) {
    return reinterpret_cast<T*>(extendBytes(count));
  }
  // The wanted ones of values that lie back to back, `width` bytes each. Strings are copied.
  void append(const uint8_t* stored, uint32_t width, const Wanted& wanted);
  // One value, which is copied.
  void append(Bytes stored) { append(stored.data(), stored.size(), {nullptr, 0, 1}); }
  void appendFromDictionary(const VectorPtr& dictionary, Rows codes);
  // Keeps alive what the strings given to extend() point into.
  void retain(std::shared_ptr<const void> owner) { vector_->retain(std::move(owner)); }

  MutableVectorPtr finish();

 private:
  uint8_t* extendBytes(uint32_t count);

  const FileColumn& column_;
  MutableVectorPtr vector_;
  size_t width_;
  uint32_t size_ = 0;
  StringArena strings_;
};

// One stored value as a Value; nothing if it is not a valid one.
std::optional<Value> toValue(const FileColumn& column, Bytes stored);

}  // namespace rubato::parquet
