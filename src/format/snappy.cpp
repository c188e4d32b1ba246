// A Snappy stream is a list of elements: literals, and copies of earlier output. Columns compress into very
// short ones, and a plain decoder spends its time waiting for each tag to say where the next one starts.
//
// The unit here is a sequence: a copy, with the short literal before it if there is one. Vector code first
// takes every byte of a stretch of input for the start of a sequence and tabulates what that would mean.
// Following the true sequences then takes one dependent load each, and one store.
#include "format/snappy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/snappy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Cursor = SnappyDecoder::Cursor;
using D = hn::CappedTag<uint8_t, 64>;
using V = hn::Vec<D>;
using D16 = hn::Full128<uint8_t>;

constexpr size_t kStretch = 2048;
// No tabulated sequence takes more input, or gives more output.
constexpr size_t kMaxStep = 18;
constexpr size_t kMaxLength = 64;

HWY_INLINE void requireIntact(bool holds) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kHiveBadData, "Damaged Snappy data");
  }
}

HWY_INLINE void move16(const uint8_t* from, uint8_t* to) { hn::StoreU(hn::LoadU(D16(), from), D16(), to); }

// A copy that overlaps its source repeats it.
HWY_INLINE void copyBack(uint8_t* to, size_t offset, size_t length) {
  alignas(16) static constexpr auto kRemainders = [] {
    std::array<std::array<uint8_t, kMaxLength>, 16> rows{};
    for (size_t divisor = 1; divisor < rows.size(); ++divisor) {
      for (size_t i = 0; i < kMaxLength; ++i) rows[divisor][i] = i % divisor;
    }
    return rows;
  }();
  if (offset >= 16) {
    for (size_t i = 0; i < length; i += 16) move16(to - offset + i, to + i);
    return;
  }
  const auto pattern = hn::LoadU(D16(), to - offset);
  for (size_t i = 0; i < kMaxLength; i += 16) {
    hn::StoreU(hn::TableLookupBytes(pattern, hn::Load(D16(), &kRemainders[offset][i])), D16(), to + i);
  }
}

// Any one element, with every check.
HWY_INLINE void decodeElement(Cursor& at) {
  const uint8_t tag = *at.input++;
  const auto takeInteger = [&](ptrdiff_t bytes) {
    uint32_t word = 0;
    std::memcpy(&word, at.input, 4);
    at.input += bytes;
    return word & ((int64_t{1} << 8 * bytes) - 1);
  };
  ptrdiff_t length = (tag >> 2) + 1;
  if ((tag & 3) == 0) {
    if (length > 60) length = takeInteger(length - 60) + 1;
    requireIntact(length <= at.inputEnd - at.input && length <= at.outputEnd - at.output);
    if (length <= ptrdiff_t{kMaxLength}) {
      std::memcpy(at.output, at.input, kMaxLength);
    } else {
      std::memcpy(at.output, at.input, length);
    }
    at.input += length;
  } else {
    ptrdiff_t offset = takeInteger(1 << ((tag & 3) - 1));
    if ((tag & 3) == 1) {
      length = (tag >> 2 & 7) + 4;
      offset |= (tag >> 5) << 8;
    }
    requireIntact(at.input <= at.inputEnd && length <= at.outputEnd - at.output);
    requireIntact(offset > 0 && offset <= at.output - at.outputBegin);
    copyBack(at.output, offset, length);
  }
  at.output += length;
}

// For each byte of a stretch, the sequence that would start there.
struct Sequences {
  // Bytes of input; 0 for anything but a copy with a short offset behind at most a short literal.
  HWY_ALIGN uint8_t step[kStretch + 64];
  HWY_ALIGN uint8_t length[kStretch + 64];
  // Twice the input that the literal takes, which is how far on the copy's entry in `offset` is.
  HWY_ALIGN uint8_t toCopy[kStretch + 64];
  // Of a copy that would start there, in two bytes.
  HWY_ALIGN uint8_t offset[2 * (kStretch + 64)];

  size_t offsetAt(size_t position) const {
    uint16_t value = 0;
    std::memcpy(&value, offset + 2 * position + toCopy[position], 2);
    return value;
  }
};

// Lane i is input[i + distances[i]], for distances up to 16.
HWY_INLINE V bytesAhead(const uint8_t* input, V distances) {
  const D d;
  const hn::RebindToSigned<D> signedBytes;
  const V near = hn::Add(hn::And(hn::Iota(d, 0), hn::Set(d, 15)), distances);
  const V far = hn::Sub(near, hn::Set(d, 16));
  const auto isFar = hn::RebindMask(d, hn::Gt(hn::BitCast(signedBytes, near), hn::Set(signedBytes, 15)));
  return hn::IfThenElse(isFar, hn::TableLookupBytesOr0(hn::LoadU(d, input + 16), far),
                        hn::TableLookupBytes(hn::LoadU(d, input), near));
}

HWY_INLINE void tabulate(const uint8_t* input, size_t size, int8_t maxLiteral, int8_t maxLength,
                         Sequences& sequences) {
  const D d;
  const hn::RebindToSigned<D> signedBytes;
  const auto above = [&](V values, int8_t limit) HWY_ATTR {
    return hn::RebindMask(d, hn::Gt(hn::BitCast(signedBytes, values), hn::Set(signedBytes, limit)));
  };
  const V one = hn::Set(d, 1);
  const V three = hn::Set(d, 3);
  for (size_t i = 0; i < size + 16; i += hn::Lanes(d)) {
    const V tag = hn::LoadU(d, input + i);
    const V kind = hn::And(tag, three);
    const V literalLength = hn::Add(hn::ShiftRight<2>(tag), one);
    // A long literal counts as none, and is then refused for being no copy.
    const auto hasLiteral = hn::AndNot(above(literalLength, maxLiteral), hn::Eq(kind, hn::Zero(d)));
    const V literal = hn::IfThenElseZero(hasLiteral, literalLength);
    const V toCopy = hn::Sub(literal, hn::VecFromMask(d, hasLiteral));

    const V copyTag = bytesAhead(input + i, toCopy);
    const V copyKind = hn::And(copyTag, three);
    const auto byKind = [&](uint8_t literal, uint8_t oneByte, uint8_t twoBytes, uint8_t fourBytes) HWY_ATTR {
      return hn::TableLookupBytes(hn::Dup128VecFromValues(d, literal, oneByte, twoBytes, fourBytes, 0, 0, 0,
                                                          0, 0, 0, 0, 0, 0, 0, 0, 0),
                                  copyKind);
    };
    const V upperBits =
        hn::BitCast(d, hn::ShiftRight<2>(hn::BitCast(hn::Repartition<uint16_t, D>(), copyTag)));
    const V length =
        hn::Add(hn::Add(literal, byKind(100, 4, 1, 100)), hn::And(upperBits, byKind(0, 7, 63, 0)));
    hn::Store(hn::IfThenZeroElse(above(length, maxLength), hn::Add(hn::Add(toCopy, copyKind), one)), d,
              sequences.step + i);
    hn::Store(length, d, sequences.length + i);
    hn::Store(hn::Add(toCopy, toCopy), d, sequences.toCopy + i);

    const V high = hn::IfThenElse(hn::Eq(kind, one), hn::ShiftRight<5>(tag), hn::LoadU(d, input + i + 2));
    hn::StoreInterleaved2(hn::LoadU(d, input + i + 1), high, d, sequences.offset + 2 * i);
  }
  std::memset(sequences.step + size, 0, 32);
}

// The first bytes of a sequence: its literal, laid over what lies `offset` before the literal.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> overlay(Tag d, hn::Vec<Tag> literal, hn::Vec<Tag> copied, size_t toCopy) {
  alignas(16) static constexpr auto kMasks = [] {
    std::array<uint8_t, 16 * 16> masks{};
    for (size_t i = 0; i < masks.size(); ++i) masks[i] = i % 16 + 1 < i / 16 ? 0xFF : 0;
    return masks;
  }();
  return hn::IfThenElse(hn::MaskFromVec(hn::LoadU(d, &kMasks[8 * toCopy])), literal, copied);
}

// Two ways to write a sequence. This one is for any data.
struct Scattered {
  static constexpr int8_t kMaxLiteral = 14;
  static constexpr int8_t kLongest = 16;

  HWY_INLINE static bool accepts(size_t offset, size_t length) { return offset >= length; }
  HWY_INLINE static void write(const uint8_t* literal, const uint8_t* copied, size_t toCopy, uint8_t* to) {
    const D16 d;
    hn::StoreU(overlay(d, hn::LoadU(d, literal), hn::LoadU(d, copied), toCopy), d, to);
  }
};

// For sorted 8-byte values, where each sequence copies a word just written and perhaps repeats it. A wider
// load would span two stores, and wait until both have reached the cache.
struct RepeatedWords {
  static constexpr int8_t kMaxLiteral = 8;
  static constexpr int8_t kLongest = kMaxLength;

  HWY_INLINE static bool accepts(size_t offset, size_t length) {
    return (length <= 8 ? offset >= length : false) | (offset == 8);
  }
  HWY_INLINE static void write(const uint8_t* literal, const uint8_t* copied, size_t toCopy, uint8_t* to) {
    const hn::Full64<uint8_t> d;
    const hn::CappedTag<uint64_t, 4> words;
    const auto word = overlay(d, hn::LoadU(d, literal), hn::LoadU(d, copied), toCopy);
    const hn::Repartition<uint8_t, decltype(words)> bytes;
    const auto repeated = hn::BitCast(bytes, hn::BroadcastLane<0>(hn::ResizeBitCast(words, word)));
    for (size_t i = 0; i < kMaxLength; i += hn::Lanes(bytes)) hn::StoreU(repeated, bytes, to + i);
  }
};

// Decodes what starts in the next `size` bytes of input, which are kMaxStep or more from its end.
template <typename Writer>
HWY_NOINLINE void decodeStretch(Cursor& cursor, size_t size, Sequences& sequences) {
  Cursor at = cursor;
  const uint8_t* const input = at.input;
  tabulate(input, size, Writer::kMaxLiteral, Writer::kLongest, sequences);
  for (size_t position = 0; position < size; position = at.input - input) {
    for (size_t step = 0; (step = sequences.step[position]) != 0; position += step) {
      const size_t length = sequences.length[position];
      const size_t offset = sequences.offsetAt(position);
      if (!Writer::accepts(offset, length)) [[unlikely]]
        break;
      if (offset > static_cast<size_t>(at.output - at.outputBegin) || at.output > at.outputEnd) [[unlikely]]
        break;
      Writer::write(input + position + 1, at.output - offset, sequences.toCopy[position], at.output);
      at.output += length;
    }
    at.input = input + position;
    if (position < size) decodeElement(at);
  }
  // The last sequence may have run into the padding.
  requireIntact(at.output <= at.outputEnd);
  cursor = at;
}

bool looksSorted(const uint8_t* input, Sequences& sequences) {
  constexpr size_t kSample = 48;
  tabulate(input, kSample, RepeatedWords::kMaxLiteral, RepeatedWords::kLongest, sequences);
  int score = 0;
  for (size_t position = 0; sequences.step[position] != 0; position += sequences.step[position]) {
    const size_t offset = sequences.offsetAt(position);
    score += offset <= 128 && RepeatedWords::accepts(offset, sequences.length[position]) ? 1 : -1;
  }
  return score > 1;
}

}  // namespace

void decodeSnappy(Cursor& at, const uint8_t* until) {
  Sequences sequences;
  while (at.output < until) {
    const size_t left = at.inputEnd - at.input;
    const bool isLongLiteral = (*at.input & 0xF3) == 0xF0;
    if (left < 64 || isLongLiteral) {
      decodeElement(at);
    } else if (const size_t size = std::min(left - kMaxStep, kStretch); looksSorted(at.input, sequences)) {
      decodeStretch<RepeatedWords>(at, size, sequences);
    } else {
      decodeStretch<Scattered>(at, size, sequences);
    }
  }
  requireIntact(at.output < at.outputEnd || at.input == at.inputEnd);
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

HWY_EXPORT(decodeSnappy);

SnappyDecoder::SnappyDecoder(std::span<const uint8_t> input, std::span<uint8_t> output) {
  constexpr size_t kMaxLengthBytes = 5;
  uint64_t size = 0;
  size_t used = 0;
  bool complete = false;
  for (; !complete && used < std::min(input.size(), kMaxLengthBytes); ++used) {
    size |= uint64_t{input[used] & 0x7FU} << 7 * used;
    complete = input[used] < 0x80;
  }
  if (!complete || size > output.size())
    fail(ErrorCode::kHiveBadData, "Damaged Snappy data: its length is wrong");
  cursor_ = {input.data() + used, input.data() + input.size(), output.data(), output.data(),
             output.data() + size};
}

size_t SnappyDecoder::decodeAtLeast(size_t bytes) {
  const uint8_t* until = cursor_.outputBegin + bytes;
  if (cursor_.output < until) HWY_DYNAMIC_DISPATCH(decodeSnappy)(cursor_, until);
  return cursor_.output - cursor_.outputBegin;
}

}  // namespace rubato
#endif
