#pragma once

#include "format/orc/metadata.h"
#include "format/orc/selection.h"
#include "format/orc/stream.h"

namespace rubato::orc {

enum class Sign : uint8_t { kUnsigned, kSigned };

// Integers in either version of the run-length encoding. Outputs are followed by a Buffer's padding.
class IntegerDecoder {
 public:
  IntegerDecoder(Stream stream, RleVersion version, Sign sign)
      : stream_(std::move(stream)), version_(version), signed_(sign == Sign::kSigned) {}

  void seek(SeekPositions& positions);
  void skip(uint64_t count);
  void read(const Selection& selection, int64_t* out);
  // For the codes and lengths of strings.
  void read(const Selection& selection, uint32_t* out);

  // Passes as many of the next `count` values as can be seen to equal `value` without decoding them.
  uint32_t skipEqual(uint32_t value, uint32_t count);

  // No value of the runs met so far needs more bits than this, its sign included.
  uint32_t widest() const { return widest_; }

 private:
  static constexpr uint32_t kMaxRun = 512;

  enum class RunKind : uint8_t {
    kSequence,  // base, base + step, ...
    kPacked,    // bit-packed values
    kDeltas,    // base, base + step, then bit-packed differences
    kPatched,   // bit-packed offsets from the base, then the high bits of a few
    kExpanded,  // in `expanded_`, as the two above are once a value is wanted
  };

  struct Run {
    RunKind kind = RunKind::kSequence;
    uint32_t size = 0;
    uint32_t next = 0;
    uint32_t width = 0;
    const uint8_t* packed = nullptr;
    uint64_t base = 0;
    uint64_t step = 0;
    uint32_t patchCount = 0;
    uint32_t patchWidth = 0;
    uint32_t patchEntryWidth = 0;

    uint32_t remaining() const { return size - next; }
  };

  uint64_t decoded(uint64_t stored) const { return signed_ ? unzigzag(stored) : stored; }

  void startRun();
  void startRunV1();
  void startDeltas(uint32_t widthCode);
  void startPatched();
  void expand();
  void applyPatches(uint64_t* values) const;

  template <typename T>
  void readSelected(const Selection& selection, T* out);
  template <typename T>
  uint32_t readSimpleRuns(uint32_t count, T* out);
  template <typename T>
  void readDense(uint32_t count, T* out);
  template <typename T>
  void readSparse(const Selection& selection, T* out);
  template <typename T>
  void finishPacked(T* values, uint32_t count) const;

  Stream stream_;
  RleVersion version_;
  bool signed_;
  uint32_t widest_ = 0;
  Run run_;
  PodVector<uint64_t> expanded_;
  PodVector<uint64_t> scratch_;
};

}  // namespace rubato::orc
