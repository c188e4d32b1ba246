#pragma once

#include "format/parquet/bytes.h"
#include "format/parquet/wanted.h"

namespace rubato::parquet {

// The mix of repeated and bit-packed runs that holds dictionary codes, levels and booleans. It moves
// forward only, and passes over a run at the cost of its header.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(Bytes runs, uint32_t width);

  // Returns the greatest of the values. `out` is followed by a Buffer's padding.
  uint32_t read(const Wanted& wanted, uint32_t* out);
  // Values of one bit, as bytes.
  void readFlags(uint64_t first, size_t count, uint8_t* out);

  struct Run {
    uint64_t begin = 0;
    uint64_t end = 0;
    // Null if `repeated` is every value.
    const uint8_t* packed = nullptr;
    uint32_t repeated = 0;
  };

  uint32_t width() const { return width_; }
  const Run& runAt(uint64_t position) {
    while (position >= run_.end) nextRun();
    return run_;
  }

 private:
  [[gnu::always_inline]] void nextRun() {
    const uint64_t header = takeVarint(rest_);
    require(header <= UINT32_MAX, "a run of values is too long");
    uint64_t count = header >> 1;
    run_.packed = nullptr;
    if (header & 1) {
      // Some writers end the last run at its last value.
      const uint64_t bytes = std::min<uint64_t>(count * width_, rest_.size());
      count = bytes == count * width_ ? count * 8 : bytes * 8 / width_;
      run_.packed = takeBytes(rest_, bytes).data();
    } else {
      const Bytes value = takeBytes(rest_, (width_ + 7) / 8);
      run_.repeated = load<uint32_t>(value.data()) & ((uint64_t{1} << 8 * value.size()) - 1);
    }
    run_.begin = run_.end;
    run_.end += count;
  }

  Bytes rest_;
  uint32_t width_ = 0;
  Run run_;
};

}  // namespace rubato::parquet
