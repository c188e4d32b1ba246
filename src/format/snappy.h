#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rubato {

// Decompresses one raw Snappy stream, as far as it is asked to. Damage throws HIVE_BAD_DATA.
class SnappyDecoder {
 public:
  // Both spans are followed by a Buffer's padding. The output may be longer than needed.
  SnappyDecoder(std::span<const uint8_t> input, std::span<uint8_t> output);

  // The length that the stream declares.
  size_t size() const { return cursor_.outputEnd - cursor_.outputBegin; }
  // Returns how many bytes of the output are now final; `bytes` is at most size().
  size_t decodeAtLeast(size_t bytes);

  struct Cursor {
    const uint8_t* input;
    const uint8_t* inputEnd;
    uint8_t* outputBegin;
    uint8_t* output;
    uint8_t* outputEnd;
  };

 private:
  Cursor cursor_;
};

}  // namespace rubato
