#pragma once

#include "format/orc/stream.h"

namespace rubato::orc {

// Run-length encoded bytes.
class ByteDecoder {
 public:
  explicit ByteDecoder(Stream stream) : stream_(std::move(stream)) {}

  void seek(SeekPositions& positions);
  void skip(uint64_t count);
  void read(size_t count, uint8_t* out);

 private:
  // Claims up to `count` values of the current run or, if it is used up, of the next.
  size_t claim(uint64_t count);

  Stream stream_;
  size_t remaining_ = 0;
  bool repeats_ = false;
  uint8_t repeated_ = 0;
};

// Bits, eight to a run-length encoded byte.
class BooleanDecoder {
 public:
  explicit BooleanDecoder(Stream stream) : bytes_(std::move(stream)) {}

  void seek(SeekPositions& positions);
  void skip(uint64_t count);
  // A byte for each, 0 or 1. `out` is followed by a Buffer's padding.
  void read(size_t count, uint8_t* out);

 private:
  ByteDecoder bytes_;
  PodVector<uint8_t> packed_;
  uint8_t lastByte_ = 0;
  uint32_t unreadBits_ = 0;
};

}  // namespace rubato::orc
