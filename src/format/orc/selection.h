#pragma once

#include <cstdint>

namespace rubato::orc {

// Which of a stream's next values to decode; at least one. The decoder stops just after the last.
struct Selection {
  // Ascending, or null for the next `count` values.
  const uint32_t* positions = nullptr;
  uint32_t count = 0;
  // The position of the stream's next value.
  uint32_t origin = 0;

  static Selection all(uint32_t count) { return {.count = count}; }

  uint32_t operator[](uint32_t index) const { return positions ? positions[index] - origin : index; }
  // The number of values passed, wanted or not.
  uint32_t span() const { return (*this)[count - 1] + 1; }
  bool isDense() const { return span() == count; }
  bool wantsLessThanOneIn(uint32_t ratio) const { return uint64_t{count} * ratio < span(); }

  // Sets out[i] to valueAt(place of the i-th wanted value in the span).
  template <typename ValueAt, typename Out>
  void pick(ValueAt valueAt, Out* out) const {
    const Selection self = *this;
    if (!positions) {
#pragma clang loop unroll_count(4)
      for (uint32_t i = 0; i < self.count; ++i) out[i] = valueAt(i);
      return;
    }
#pragma clang loop vectorize(disable) unroll_count(4)
    for (uint32_t i = 0; i < self.count; ++i) out[i] = valueAt(self.positions[i] - self.origin);
  }
  template <typename T, typename Out>
  void pickFrom(const T* values, Out* out) const {
    pick([values](uint32_t i) { return values[i]; }, out);
  }
};

}  // namespace rubato::orc
