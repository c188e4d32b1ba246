// A Snappy stream is a list of elements: literals, and copies of earlier output. Columns compress into very
// short ones, and a plain decoder spends its time waiting for each tag to say where the next one starts.
//
// The unit here is a sequence: a copy, with the short literal before it if there is one. Vector code first
// takes every byte of a stretch of input for the start of a sequence and tabulates what that would mean.
// Following the true sequences then takes one dependent load each, and one store.
#include "format/snappy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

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

// Bytes of input that share a table.
constexpr size_t kStretch = 2048;
// No tabulated sequence takes more input, or gives more output.
constexpr size_t kMaxStep = 12;
constexpr size_t kMaxLength = 64;
// Sequences decoded between checks of the bounds, and the room that they need.
constexpr size_t kRound = 6;
constexpr size_t kRoundInput = 128;
constexpr size_t kRoundOutput = kRound * kMaxLength;
static_assert(kRound * kMaxStep <= kRoundInput);

HWY_INLINE void requireIntact(bool holds) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kHiveBadData, "Damaged Snappy data");
  }
}

template <typename T>
HWY_INLINE T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Stops the compiler from rewriting a value in terms of others, which lengthens the chain of loads.
template <typename T>
HWY_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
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
    return load<uint32_t>(std::exchange(at.input, at.input + bytes)) & ((int64_t{1} << 8 * bytes) - 1);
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

// For each byte of a stretch, the sequence that would start there, in four columns:
constexpr size_t kEntries = kStretch + kRoundInput + 2 * 64;
// its bytes of input, or 0 for anything but a copy with a short offset behind at most a short literal;
constexpr size_t kSteps = 0;
// its bytes of output;
constexpr size_t kLengths = kEntries;
// twice the input that its literal takes, which is how far on its copy's entry in the last column is;
constexpr size_t kToCopies = 2 * kEntries;
// and in two bytes, the offset of a copy that would start there.
constexpr size_t kOffsets = 3 * kEntries;
constexpr size_t kTableBytes = 5 * kEntries;

HWY_INLINE hn::Mask<D> isAbove(V values, int8_t limit) {
  const hn::RebindToSigned<D> d;
  return hn::RebindMask(D(), hn::Gt(hn::BitCast(d, values), hn::Set(d, limit)));
}

// Lane i is input[i + distances[i]], for distances up to 16.
HWY_INLINE V bytesAhead(const uint8_t* input, V distances) {
  const D d;
  const V near = hn::Add(hn::And(hn::Iota(d, 0), hn::Set(d, 15)), distances);
  const V inBlock = hn::And(near, hn::Set(d, 15));
  return hn::IfThenElse(hn::Eq(near, inBlock), hn::TableLookupBytes(hn::LoadU(d, input), inBlock),
                        hn::TableLookupBytes(hn::LoadU(d, input + 16), inBlock));
}

// The upper six bits of each tag, below two bits of anything.
HWY_INLINE V upperBits(V tags) {
  return hn::BitCast(D(), hn::ShiftRight<2>(hn::BitCast(hn::Repartition<uint16_t, D>(), tags)));
}

// Fills in a vector's worth of entries from `position` on.
HWY_INLINE void tabulate(const uint8_t* input, size_t position, int8_t longest, uint8_t* table) {
  const D d;
  const V tag = hn::LoadU(d, input + position);
  // A literal of more than 8 bytes counts as none, and is then refused for being no copy.
  const auto hasLiteral = hn::Eq(hn::And(tag, hn::Set(d, 0xE3)), hn::Zero(d));
  const V literal =
      hn::IfThenElseZero(hasLiteral, hn::Add(hn::And(upperBits(tag), hn::Set(d, 7)), hn::Set(d, 1)));
  const V toCopy = hn::Sub(literal, hn::VecFromMask(d, hasLiteral));

  const V copyTag = bytesAhead(input + position, toCopy);
  const V kind = hn::And(copyTag, hn::Set(d, 3));
  const auto byKind = [&](uint8_t oneByteOffset, uint8_t twoByteOffset, uint8_t other) HWY_ATTR {
    const uint32_t entries = other * 0x01000001U | oneByteOffset << 8 | twoByteOffset << 16;
    return hn::TableLookupBytes(hn::BitCast(d, hn::Set(hn::Repartition<uint32_t, D>(), entries)), kind);
  };
  const V copyLength = hn::Add(hn::And(upperBits(copyTag), byKind(7, 63, 0)), byKind(4, 1, kMaxLength + 1));
  const V length = hn::Add(literal, copyLength);
  const V step = hn::IfThenZeroElse(isAbove(length, longest), hn::Add(toCopy, byKind(2, 3, 0)));
  hn::Store(step, d, table + kSteps + position);
  hn::Store(length, d, table + kLengths + position);
  hn::Store(hn::Add(toCopy, toCopy), d, table + kToCopies + position);

  const V high = hn::IfThenElse(hn::TestBit(tag, hn::Set(d, 1)), hn::ShiftRight<5>(tag),
                                hn::LoadU(d, input + position + 2));
  hn::StoreInterleaved2(hn::LoadU(d, input + position + 1), high, d, table + kOffsets + 2 * position);
}

// Sixteen bytes that are all ones where a sequence's literal goes.
HWY_INLINE const uint8_t* literalMask(size_t toCopy) {
  alignas(16) static constexpr auto kMasks = [] {
    std::array<uint8_t, 10 * 16> masks{};
    for (size_t i = 0; i < masks.size(); ++i) masks[i] = i % 16 + 1 < i / 16 ? 0xFF : 0;
    return masks;
  }();
  return &kMasks[8 * toCopy];
}

// The first bytes of a sequence: its literal, laid over what lies the copy's offset before the literal.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> overlay(Tag d, const uint8_t* literal, const uint8_t* copied, size_t toCopy) {
  const auto isLiteral = hn::MaskFromVec(hn::LoadU(d, literalMask(toCopy)));
  return hn::IfThenElse(isLiteral, hn::LoadU(d, literal), hn::LoadU(d, copied));
}

// There are three writers of sequences. This one is for any data: it takes those that do not overlap their
// source, and writes kWidth bytes, the excess to be overwritten by the next.
template <size_t kWidth>
struct Scattered {
  static constexpr int8_t kLongest = kWidth;

  HWY_INLINE static bool accepts(size_t offset, size_t length) { return offset >= length; }
  HWY_INLINE static void write(const uint8_t* literal, const uint8_t* copied, size_t toCopy, uint8_t* to) {
    hn::StoreU(overlay(D16(), literal, copied, toCopy), D16(), to);
    for (size_t i = 16; i < kWidth; i += 16) move16(copied + i, to + i);
  }
};

// For sorted 8-byte values, where each sequence copies a word just written. A wider load would span two
// stores, and wait until both have reached the cache.
struct Words {
  static constexpr int8_t kLongest = 8;

  HWY_INLINE static bool accepts(size_t offset, size_t length) { return offset >= length; }
  HWY_INLINE static void write(const uint8_t* literal, const uint8_t* copied, size_t toCopy, uint8_t* to) {
    const auto mask = load<uint64_t>(literalMask(toCopy));
    const uint64_t word = (load<uint64_t>(literal) & mask) | (load<uint64_t>(copied) & ~mask);
    std::memcpy(to, &word, sizeof word);
  }
};

// For sorted 8-byte values that repeat.
struct RepeatedWords {
  static constexpr int8_t kLongest = kMaxLength;

  // The offset is 8, or more with a length of at most 8; without a branch between the two.
  HWY_INLINE static bool accepts(uint64_t offset, uint64_t length) {
    return offset - 8 <= (length - 9) >> 32;
  }
  HWY_INLINE static void write(const uint8_t* literal, const uint8_t* copied, size_t toCopy, uint8_t* to) {
    const hn::CappedTag<uint64_t, 4> words;
    const hn::Repartition<uint8_t, decltype(words)> bytes;
    const auto word = hn::ResizeBitCast(words, overlay(hn::Full64<uint8_t>(), literal, copied, toCopy));
    const auto repeated = hn::BitCast(bytes, hn::BroadcastLane<0>(word));
    for (size_t i = 0; i < kMaxLength; i += hn::Lanes(bytes)) hn::StoreU(repeated, bytes, to + i);
  }
};

// Walks from sequence to sequence. Every address is the current entry's plus a bias, so that moving on is
// one load and one addition.
struct Walk {
  const uint8_t* entry;
  uint8_t* output;
  intptr_t outputBegin;
  uintptr_t literalBias;
  uintptr_t offsetBias;

  HWY_INLINE Walk(const Cursor& at, const uint8_t* table)
      : entry(table),
        output(at.output),
        outputBegin(std::bit_cast<intptr_t>(at.outputBegin)),
        literalBias(opaque(std::bit_cast<uintptr_t>(at.input + 1) - address())),
        offsetBias(opaque(kOffsets - address())) {}

  HWY_INLINE uintptr_t address() const { return std::bit_cast<uintptr_t>(entry); }
  HWY_INLINE size_t offset() const {
    return load<uint16_t>(std::bit_cast<const uint8_t*>(offsetBias + 2 * address() + entry[kToCopies]));
  }

  // Returns false, having done nothing, at a sequence that the writer does not take.
  template <typename Writer>
  HWY_INLINE bool decodeSequence() {
    entry = opaque(entry);
    const auto step = opaque<size_t>(entry[kSteps]);
    if (step == 0) [[unlikely]]
      return false;
    const size_t length = entry[kLengths];
    if (!Writer::accepts(offset(), length)) [[unlikely]]
      return false;
    const intptr_t copied = std::bit_cast<intptr_t>(output) - offset();
    if (copied < outputBegin) [[unlikely]]
      return false;
    Writer::write(std::bit_cast<const uint8_t*>(literalBias + address()),
                  std::bit_cast<const uint8_t*>(copied), entry[kToCopies], output);
    output += length;
    entry += step;
    return true;
  }

  template <typename Writer>
  HWY_INLINE bool decodeRound() {
#pragma unroll
    for (size_t i = 0; i < kRound; ++i) {
      if (!decodeSequence<Writer>()) return false;
    }
    return true;
  }
};

// Decodes at least the next `size` bytes of input, unless the output comes near its end. The walk leaves
// the processor half idle, so the table is filled between its rounds, a little ahead.
template <typename Writer>
HWY_NOINLINE void decodeStretch(Cursor& at, size_t size, uint8_t* table) {
  const uint8_t* const input = at.input;
  const uint8_t* const outputLimit = at.outputEnd - kRoundOutput;
  size_t filled = 0;
  const auto fillPast = [&](size_t position) HWY_ATTR __attribute__((always_inline)) {
    do {
      tabulate(input, filled, Writer::kLongest, table);
      filled += hn::Lanes(D());
    } while (filled < position + kRoundInput);
  };
  fillPast(std::min(size, kRoundInput));
  Walk walk(at, table);
  size_t position = 0;
  for (; position < size && walk.output <= outputLimit; position = walk.entry - table) {
    if (filled < size + kRoundInput) fillPast(position);
    if (walk.decodeRound<Writer>()) [[likely]]
      continue;
    at.input = input + (walk.entry - table);
    at.output = walk.output;
    decodeElement(at);
    if (at.input >= input + size) return;
    walk.entry = table + (at.input - input);
    walk.output = at.output;
  }
  at.input = input + position;
  at.output = walk.output;
}

// Picks the writer by a look at the first few sequences.
void decodeStretch(Cursor& at, size_t size, uint8_t* table) {
  constexpr size_t kSample = 64;
  constexpr size_t kNear = 128;
  for (size_t i = 0; i < kSample; i += hn::Lanes(D())) tabulate(at.input, i, kMaxLength, table);
  size_t sequences = 0;
  size_t nearWords = 0;
  size_t above8 = 0;
  size_t above16 = 0;
  for (Walk walk(at, table); walk.entry < table + kSample - kMaxStep && walk.entry[kSteps] != 0;
       walk.entry += walk.entry[kSteps]) {
    const size_t length = walk.entry[kLengths];
    ++sequences;
    nearWords += walk.offset() <= kNear && RepeatedWords::accepts(walk.offset(), length);
    above8 += length > 8;
    above16 += length > 16;
  }
  if (4 * nearWords > 3 * sequences) {
    return above8 > 0 ? decodeStretch<RepeatedWords>(at, size, table) : decodeStretch<Words>(at, size, table);
  }
  above16 > 1 ? decodeStretch<Scattered<32>>(at, size, table) : decodeStretch<Scattered<16>>(at, size, table);
}

}  // namespace

void decodeSnappy(Cursor& at, const uint8_t* until) {
  HWY_ALIGN uint8_t table[kTableBytes];
  while (at.output < until) {
    const size_t left = at.inputEnd - at.input;
    const bool isLongLiteral = (*at.input & 0xF3) == 0xF0;
    if (left <= kRoundInput || static_cast<size_t>(at.outputEnd - at.output) < kRoundOutput ||
        isLongLiteral) {
      decodeElement(at);
    } else {
      decodeStretch(at, std::min(left - kRoundInput, kStretch), table);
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
