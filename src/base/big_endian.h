#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Unsigned integers as bytes, the most significant first. The compiler makes byte swaps of these loops.
namespace rubato {

template <typename Unsigned>
Unsigned readBigEndian(std::string_view bytes) {
  Unsigned value = 0;
  for (size_t i = 0; i < sizeof value; ++i) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return value;
}

template <typename Unsigned>
void writeBigEndian(Unsigned value, char* bytes) {
  for (size_t i = 0; i < sizeof value; ++i) bytes[i] = static_cast<char>(value >> 8 * (sizeof value - 1 - i));
}

}  // namespace rubato
