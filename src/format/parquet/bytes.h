#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "base/error.h"

namespace rubato::parquet {

// Bytes from a file. They lie in a Buffer, so reading up to its padding past their end is harmless.
using Bytes = std::span<const uint8_t>;

// Reports a damaged file, by saying what is wrong with it.
inline void require(bool holds, const char* otherwise) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kHiveBadData, "Malformed Parquet file: {}", otherwise);
  }
}

template <typename T>
T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The take functions remove what they return from the front of `bytes`.
inline Bytes takeBytes(Bytes& bytes, uint64_t count) {
  require(count <= bytes.size(), "a length reaches past the end of its page or footer");
  const Bytes taken = bytes.first(count);
  bytes = bytes.subspan(count);
  return taken;
}

inline uint8_t takeByte(Bytes& bytes) { return takeBytes(bytes, 1)[0]; }

inline uint64_t takeVarint(Bytes& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64, "a variable-length integer is too long");
    const uint8_t byte = takeByte(bytes);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

inline int64_t takeZigzag(Bytes& bytes) {
  const uint64_t value = takeVarint(bytes);
  return static_cast<int64_t>(value >> 1 ^ -(value & 1));
}

}  // namespace rubato::parquet
