#pragma once

#include <cstdint>

namespace rubato::tpch {

// The Lehmer generator that defines TPC-H data. Skipping ahead is one multiplication, so any row of any
// column can be made without the rows before it.
class Random {
 public:
  Random() = default;
  explicit constexpr Random(uint32_t state) : state_(state) {}

  // What to give skip() to pass over that many draws.
  static constexpr uint32_t stride(uint64_t draws) {
    uint32_t result = 1;
    for (uint32_t square = kMultiplier; draws > 0; draws /= 2, square = multiply(square, square)) {
      if (draws % 2 != 0) result = multiply(result, square);
    }
    return result;
  }
  void skip(uint32_t stride) { state_ = multiply(state_, stride); }

  // Both ends included. The data depends on this exact floating-point rounding.
  int64_t between(int64_t low, int64_t high) {
    skip(kMultiplier);
    const double fraction = static_cast<double>(state_) / kModulus;
    return low + static_cast<int64_t>(fraction * static_cast<double>(high - low + 1));
  }
  // As between(0, count - 1) for a small count, where integers give the same result faster.
  uint32_t below(uint16_t count) {
    skip(kMultiplier);
    return uint64_t{state_} * count / kModulus;
  }

  uint32_t state() const { return state_; }

 private:
  static constexpr uint32_t kMultiplier = 16807;
  static constexpr uint32_t kModulus = 0x7FFFFFFF;

  static constexpr uint32_t multiply(uint64_t a, uint64_t b) {
    const uint64_t folded = (a * b & kModulus) + (a * b >> 31);
    return folded >= kModulus ? folded - kModulus : folded;
  }

  uint32_t state_ = 1;
};

}  // namespace rubato::tpch
