#include "format/orc/integer_decoder.h"

#include <algorithm>

#include "format/bit_unpack.h"
#include "format/orc/kernels.h"
#include "format/orc/run_header.h"

namespace rubato::orc {

[[gnu::always_inline]] inline void IntegerDecoder::startRun() {
  run_.next = 0;
  if (version_ == RleVersion::kV1) return startRunV1();

  const uint8_t* bytes = stream_.require(2);
  const RunHeader header{bytes[0], bytes[1]};
  if (header.encoding() == RunEncoding::kShortRepeat) {
    run_.kind = RunKind::kSequence;
    run_.size = header.repeats();
    run_.step = 0;
    run_.base = decoded(loadBigEndian(stream_.take(1 + header.valueBytes()) + 1, header.valueBytes()));
    widest_ = std::max(widest_, 8 * header.valueBytes());
    return;
  }
  stream_.advance(2);
  run_.size = header.size();
  run_.width = header.width();
  if (header.encoding() == RunEncoding::kDirect) {
    run_.kind = RunKind::kPacked;
    run_.packed = stream_.take(packedSize(run_.size, run_.width));
    widest_ = std::max(widest_, run_.width);
    return;
  }
  widest_ = 64;
  return header.encoding() == RunEncoding::kDelta ? startDeltas(header.widthCode()) : startPatched();
}

void IntegerDecoder::startRunV1() {
  const uint8_t header = stream_.takeByte();
  widest_ = 64;
  if (header < 0x80) {
    run_.kind = RunKind::kSequence;
    run_.size = header + 3;
    run_.step = static_cast<uint64_t>(int64_t{static_cast<int8_t>(stream_.takeByte())});
    run_.base = decoded(stream_.takeVarint<uint64_t>());
    return;
  }
  run_.kind = RunKind::kExpanded;
  run_.size = 0x100 - header;
  uint64_t* values = expanded_.resize(kMaxRun);
  for (uint32_t i = 0; i < run_.size; ++i) values[i] = decoded(stream_.takeVarint<uint64_t>());
}

void IntegerDecoder::startDeltas(uint32_t widthCode) {
  run_.base = decoded(stream_.takeVarint<uint64_t>());
  run_.step = unzigzag(stream_.takeVarint<uint64_t>());
  if (widthCode == 0 || run_.size <= 2) {
    run_.kind = RunKind::kSequence;
    return;
  }
  run_.kind = RunKind::kDeltas;
  run_.packed = stream_.take(packedSize(run_.size - 2, run_.width));
}

void IntegerDecoder::startPatched() {
  const uint8_t* header = stream_.take(2);
  const uint32_t baseSize = (header[0] >> 5) + 1;
  const uint32_t gapWidth = (header[1] >> 5) + 1;
  run_.kind = RunKind::kPatched;
  run_.patchWidth = kWidths[header[0] & 31];
  run_.patchCount = header[1] & 31;
  if (run_.patchWidth + gapWidth > 64 || run_.width == 64) damaged("a run of integers has too wide a patch");
  run_.patchEntryWidth = *std::ranges::lower_bound(kWidths, run_.patchWidth + gapWidth);

  // The base is a sign and a magnitude.
  const uint64_t base = loadBigEndian(stream_.take(baseSize), baseSize);
  const uint64_t signBit = uint64_t{1} << (8 * baseSize - 1);
  run_.base = base & signBit ? -(base ^ signBit) : base;
  run_.packed =
      stream_.take(packedSize(run_.size, run_.width) + packedSize(run_.patchCount, run_.patchEntryWidth));
}

// Each entry is the distance from the previous patch, then the bits that its value lacks.
void IntegerDecoder::applyPatches(uint64_t* values) const {
  uint64_t entries[32 + kBufferPadding / sizeof(uint64_t)];
  unpackBits(BitOrder::kBig, run_.packed + packedSize(run_.size, run_.width), run_.patchEntryWidth, 0,
             run_.patchCount, entries);
  uint64_t position = 0;
  for (const uint64_t entry : std::span(entries, run_.patchCount)) {
    position += entry >> run_.patchWidth;
    if (position >= run_.size) damaged("a patch lies outside its run of integers");
    values[position] |= (entry & ((uint64_t{1} << run_.patchWidth) - 1)) << run_.width;
  }
}

void IntegerDecoder::expand() {
  uint64_t* values = expanded_.resize(kMaxRun);
  if (run_.kind == RunKind::kDeltas) {
    values[0] = run_.base;
    values[1] = run_.base + run_.step;
    unpackBits(BitOrder::kBig, run_.packed, run_.width, 0, run_.size - 2, values + 2);
    accumulate(values + 2, run_.size - 2, values[1], static_cast<int64_t>(run_.step) < 0);
  } else if (run_.kind == RunKind::kPatched) {
    unpackBits(BitOrder::kBig, run_.packed, run_.width, 0, run_.size, values);
    applyPatches(values);
    for (uint64_t& value : std::span(values, run_.size)) value += uint64_t{run_.base};
  }
  run_.kind = RunKind::kExpanded;
}

void IntegerDecoder::seek(SeekPositions& positions) {
  stream_.seek(positions);
  run_ = {};
  skip(positions.take());
}

void IntegerDecoder::skip(uint64_t count) {
  while (count > run_.remaining()) {
    count -= run_.remaining();
    startRun();
  }
  run_.next += count;
}

uint32_t IntegerDecoder::skipEqual(uint32_t value, uint32_t count) {
  const uint64_t stored = signed_ ? uint64_t{value} << 1 : value;
  // Trino's writer packs repeated values, and then the packed bytes repeat too.
  const auto packedAreEqual = [&] {
    if (8 % run_.width != 0 || stored >> run_.width != 0) return false;
    const uint32_t bits = run_.size * run_.width;
    const auto pattern = static_cast<uint8_t>(stored * (0xFF / ((1 << run_.width) - 1)));
    const uint8_t* bytes = run_.packed;
    return (bits < 8 || (bytes[0] == pattern && std::memcmp(bytes, bytes + 1, bits / 8 - 1) == 0)) &&
           (bytes[bits / 8] ^ pattern) >> (8 - bits % 8) == 0;
  };
  uint32_t skipped = 0;
  while (skipped < count) {
    if (run_.remaining() == 0) startRun();
    if (run_.kind == RunKind::kPacked && packedAreEqual()) {
      run_ = {.kind = RunKind::kSequence, .size = run_.size, .next = run_.next, .base = value};
    }
    if (run_.kind != RunKind::kSequence || run_.base != value || run_.step != 0) break;
    const uint32_t piece = std::min(count - skipped, run_.remaining());
    run_.next += piece;
    skipped += piece;
  }
  return skipped;
}

template <typename T>
void IntegerDecoder::finishPacked(T* values, uint32_t count) const {
  if constexpr (sizeof(T) == sizeof(uint64_t)) {
    if (signed_) unzigzagAll(values, count);
  }
}

template <typename T>
uint32_t IntegerDecoder::readSimpleRuns(uint32_t count, T* out) {
  if (version_ == RleVersion::kV1) return 0;
  const RunProgress progress = decodeSimpleRuns(stream_.data(), stream_.available(), count, signed_, out);
  stream_.advance(progress.bytes);
  widest_ = std::max(widest_, progress.widest);
  return progress.values;
}

template <typename T>
void IntegerDecoder::readDense(uint32_t count, T* out) {
  while (count > 0) {
    if (run_.remaining() == 0) {
      const uint32_t done = readSimpleRuns(count, out);
      if (done == count) return;
      out += done;
      count -= done;
      startRun();
    }
    const uint32_t piece = std::min(count, run_.remaining());
    if (run_.kind == RunKind::kSequence) {
      const auto step = static_cast<T>(run_.step);
      auto value = static_cast<T>(run_.base + run_.next * run_.step);
      for (uint32_t i = 0; i < piece; ++i, value += step) out[i] = value;
    } else if (run_.kind == RunKind::kPacked) {
      if (run_.width > 8 * sizeof(T)) damaged("a length or dictionary code is out of range");
      unpackBits(BitOrder::kBig, run_.packed, run_.width, run_.next, piece, out);
      finishPacked(out, piece);
    } else {
      expand();
      std::copy_n(expanded_.data() + run_.next, piece, out);
    }
    run_.next += piece;
    out += piece;
    count -= piece;
  }
}

template <typename T>
void IntegerDecoder::readSparse(const Selection& selection, T* out) {
  const uint32_t* positions = selection.positions;
  const uint32_t* const end = positions + selection.count;
  uint32_t position = selection.origin;
  while (positions < end) {
    skip(*positions - position + 1);
    // Adding this to a position gives its place in the run.
    const int64_t shift = int64_t{run_.next} - 1 - *positions;
    uint32_t piece = 1;
    while (positions + piece < end && positions[piece] + shift < run_.size) ++piece;

    if (run_.kind == RunKind::kSequence) {
      for (uint32_t i = 0; i < piece; ++i)
        out[i] = static_cast<T>(run_.base + (positions[i] + shift) * run_.step);
    } else if (run_.kind == RunKind::kPacked) {
      if (run_.width > 8 * sizeof(T)) damaged("a length or dictionary code is out of range");
      unpackBitsAt(BitOrder::kBig, run_.packed, run_.width, positions, shift, piece, out);
      finishPacked(out, piece);
    } else {
      expand();
      for (uint32_t i = 0; i < piece; ++i) out[i] = static_cast<T>(expanded_[positions[i] + shift]);
    }
    positions += piece;
    out += piece;
    position = positions[-1] + 1;
    run_.next = static_cast<uint32_t>(position + shift);
  }
}

template <typename T>
void IntegerDecoder::readSelected(const Selection& selection, T* out) {
  if (selection.isDense()) return readDense(selection.count, out);
  if (selection.wantsLessThanOneIn(12)) return readSparse(selection, out);
  T* all = reinterpret_cast<T*>(scratch_.resize(selection.span()));
  readDense(selection.span(), all);
  selection.pickFrom(all, out);
}

void IntegerDecoder::read(const Selection& selection, int64_t* out) {
  readSelected(selection, reinterpret_cast<uint64_t*>(out));
}

void IntegerDecoder::read(const Selection& selection, uint32_t* out) { readSelected(selection, out); }

}  // namespace rubato::orc
