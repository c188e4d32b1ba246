#pragma once

#include <cstdint>
#include <span>

namespace rubato {

enum class Codec : uint8_t {
  kNone,
  kSnappy,
  kRawDeflate,
  kGzip,
  kZstd,
  kLz4Block,
  kLz4Hadoop,
  kBrotli,
  kLzo,
  kLzoHadoop
};

// Returns the bytes written. Both spans are followed by a Buffer's padding. Throws HIVE_BAD_DATA if the
// input is damaged or the output too small.
size_t decompress(Codec codec, std::span<const uint8_t> input, std::span<uint8_t> output);

}  // namespace rubato
