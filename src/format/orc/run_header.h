#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// The start of a run in the second version of the integer run-length encoding.
namespace rubato::orc {

// By the five-bit code that stands for each.
inline constexpr uint8_t kWidths[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                      17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

inline size_t packedSize(uint32_t count, uint32_t width) { return (count * width + 7) / 8; }

inline uint64_t loadBigEndian(const uint8_t* bytes, uint32_t size) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return __builtin_bswap64(word) >> (64 - 8 * size);
}

enum class RunEncoding : uint8_t { kShortRepeat, kDirect, kPatchedBase, kDelta };

struct RunHeader {
  uint32_t first;
  // Not part of a short repeat's header.
  uint32_t second;

  RunEncoding encoding() const { return static_cast<RunEncoding>(first >> 6); }

  // Short repeats.
  uint32_t repeats() const { return (first & 7) + 3; }
  uint32_t valueBytes() const { return (first >> 3) + 1; }

  // The others.
  uint32_t size() const { return ((first & 1) << 8 | second) + 1; }
  uint32_t widthCode() const { return first >> 1 & 31; }
  uint32_t width() const { return kWidths[widthCode()]; }
};

}  // namespace rubato::orc
