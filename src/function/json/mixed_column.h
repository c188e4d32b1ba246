#pragma once

#include <vector>

#include "base/function_ref.h"
#include "function/nested/nested_vectors.h"
#include "vector/string_arena.h"

namespace rubato::json {

// Collects scalars whose types differ from row to row, as those in JSON do, and brings them to one type
// with SQL's own casts, each of which runs once over all values of its type.
class MixedColumn {
 public:
  explicit MixedColumn(Type type) : type_(std::move(type)) {}

  // T is the physical form of the type.
  template <typename T>
  void add(const Type& type, T value) {
    std::memcpy(addSlot(type, sizeof value), &value, sizeof value);
  }
  void addText(const Type& type, std::string_view text) { add(type, strings_.add(text)); }
  void addNull() { picks_.push_back({Pick::kNull, 0}); }

  // Called once. The rows that cannot be cast are reported, and are NULL.
  VectorPtr finish(FunctionRef<void(uint32_t row)> reportFailure);

 private:
  struct Source {
    Type type;
    PodVector<uint8_t> values;
    uint32_t size = 0;
  };

  void* addSlot(const Type& type, size_t width);

  Type type_;
  std::vector<Source> sources_;
  PodVector<Pick> picks_;
  StringArena strings_;
};

}  // namespace rubato::json
