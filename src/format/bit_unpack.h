#pragma once

#include <cstddef>
#include <cstdint>

// Integers packed `width` bits each, from 0 up to the width of the output. Input and output are both
// followed by a Buffer's padding, which may be read and overwritten.
namespace rubato {

enum class BitOrder : uint8_t {
  kLittle,  // Parquet: the first value is in the lowest bits of the first byte
  kBig,     // ORC: in the highest
};

// out[i] = value number first + i.
void unpackBits(BitOrder order, const uint8_t* packed, uint32_t width, size_t first, size_t count,
                uint32_t* out);
void unpackBits(BitOrder order, const uint8_t* packed, uint32_t width, size_t first, size_t count,
                uint64_t* out);

// out[i] = value number positions[i] + shift. Positions ascend.
void unpackBitsAt(BitOrder order, const uint8_t* packed, uint32_t width, const uint32_t* positions,
                  int64_t shift, size_t count, uint32_t* out);
void unpackBitsAt(BitOrder order, const uint8_t* packed, uint32_t width, const uint32_t* positions,
                  int64_t shift, size_t count, uint64_t* out);

// out[i] = bit number first + i, as a byte.
void unpackFlags(BitOrder order, const uint8_t* packed, size_t first, size_t count, uint8_t* out);

}  // namespace rubato
