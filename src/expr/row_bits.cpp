#include "expr/row_bits.h"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/row_bits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// At most 64 bytes, so that two vectors stay within a buffer's padding.
template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

template <typename D>
HWY_INLINE uint64_t bitsOf(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

template <typename D>
HWY_INLINE hn::Mask<D> maskOf(D d, uint64_t bits) {
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
}

// `test(row)` gives the mask of a vector of rows.
template <typename D, typename Test>
HWY_INLINE void testVectors(D d, size_t count, uint64_t* HWY_RESTRICT bits, const Test& test) {
  const size_t lanes = hn::Lanes(d);
  size_t first = 0;
  for (; first + kRowsPerWord <= count; first += kRowsPerWord) {
    uint64_t word = 0;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kRowsPerWord; i += lanes) word |= bitsOf(d, test(first + i)) << i;
    *bits++ = word;
  }
  if (first == count) return;
  uint64_t word = 0;
  HWY_UNROLL(1)
  for (size_t i = 0; first + i < count; i += lanes) word |= bitsOf(d, test(first + i)) << i;
  *bits = word;
}

void rangesKernel(const int64_t* values, uint32_t count, std::span<const IntegerRange> ranges,
                  uint64_t* bits) {
  const Tag<int64_t> d;
  // Subtraction wraps values below the range round to above it, so one comparison does for both ends.
  const auto inside = [&](hn::Vec<Tag<int64_t>> value, IntegerRange range) HWY_ATTR {
    const uint64_t shift = static_cast<uint64_t>(range.min) ^ (uint64_t{1} << 63);
    return hn::Le(hn::Sub(value, hn::Set(d, static_cast<int64_t>(shift))),
                  hn::Set(d, static_cast<int64_t>(range.max - shift)));
  };
  if (ranges.size() == 1) {
    const IntegerRange range = ranges[0];
    testVectors(d, count, bits,
                [&](size_t row) HWY_ATTR { return inside(hn::LoadU(d, values + row), range); });
    return;
  }
  testVectors(d, count, bits, [&](size_t row) HWY_ATTR {
    const auto value = hn::LoadU(d, values + row);
    auto found = hn::MaskFalse(d);
    HWY_UNROLL(1)
    for (const IntegerRange& range : ranges) found = hn::Or(found, inside(value, range));
    return found;
  });
}

// A key too long to be inline matches every string of its size and prefix.
void stringsKernel(const StringView* values, uint32_t count, std::span<const StringView> keys,
                   uint64_t* bits) {
  const Tag<uint64_t> d;
  testVectors(d, count, bits, [&](size_t row) HWY_ATTR {
    hn::Vec<Tag<uint64_t>> heads;
    hn::Vec<Tag<uint64_t>> tails;
    hn::LoadInterleaved2(d, reinterpret_cast<const uint64_t*>(values + row), heads, tails);
    auto found = hn::MaskFalse(d);
    HWY_UNROLL(1)
    for (const StringView& key : keys) {
      auto same = hn::Eq(heads, hn::Set(d, key.head()));
      if (key.isInline()) same = hn::And(same, hn::Eq(tails, hn::Set(d, key.tail())));
      found = hn::Or(found, same);
    }
    return found;
  });
}

using Bytes = hn::Vec<Tag<uint8_t>>;

// A byte shuffle looks up a vector of codes in one 16-byte block of a table. Up to this many blocks,
// shuffling each of them is several times as fast as gathering from memory.
constexpr uint32_t kBlockBits = 128;
constexpr uint32_t kMaxShuffledBlocks = 32;

// `bytesAt(block, byte)` looks up each lane's byte of a block. The count is a multiple of 64.
template <typename BytesAt>
HWY_INLINE void shuffleCodes(const uint32_t* codes, uint32_t count, uint64_t* bits, const BytesAt& bytesAt) {
  const Tag<uint8_t> d;
  const Tag<int16_t> halves;
  const Tag<int32_t> words;
  const auto loadHalves = [&](size_t row) HWY_ATTR {
    const auto* from = reinterpret_cast<const int32_t*>(codes + row);
    return hn::OrderedDemote2To(halves, hn::LoadU(words, from), hn::LoadU(words, from + hn::Lanes(words)));
  };
  const Bytes singleBits = hn::BitCast(d, hn::Set(Tag<uint64_t>(), 0x8040201008040201));
  testVectors(d, count, bits, [&](size_t row) HWY_ATTR {
    const auto first = loadHalves(row);
    const auto second = loadHalves(row + hn::Lanes(halves));
    const auto low = hn::Set(halves, kBlockBits - 1);
    const Bytes bit = hn::OrderedDemote2To(d, hn::And(first, low), hn::And(second, low));
    const Bytes block = hn::OrderedDemote2To(d, hn::ShiftRight<7>(first), hn::ShiftRight<7>(second));
    return hn::TestBit(bytesAt(block, hn::ShiftRight<3>(bit)),
                       hn::TableLookupBytes(singleBits, hn::And(bit, hn::Set(d, 7))));
  });
}

void testCodesByShuffling(const uint32_t* codes, uint32_t count, const uint8_t* table, uint32_t blocks,
                          uint64_t* bits) {
  const Tag<uint8_t> d;
  const auto lookUp = [&](size_t block, Bytes byte) HWY_ATTR {
    return hn::TableLookupBytes(hn::LoadDup128(d, table + block * (kBlockBits / 8)), byte);
  };
  if (blocks == 1) {
    shuffleCodes(codes, count, bits, [&](Bytes /*block*/, Bytes byte) HWY_ATTR { return lookUp(0, byte); });
    return;
  }
  shuffleCodes(codes, count, bits, [&](Bytes block, Bytes byte) HWY_ATTR {
    const auto odd = hn::TestBit(block, hn::Set(d, 1));
    const auto upper = hn::TestBit(block, hn::Set(d, 2));
    Bytes ahead = hn::AndNot(hn::Set(d, 3), block);
    Bytes found = hn::Zero(d);
    HWY_UNROLL(1)
    for (size_t first = 0; first < blocks; first += 4) {
      const Bytes ofFour =
          hn::IfThenElse(upper, hn::IfThenElse(odd, lookUp(first + 3, byte), lookUp(first + 2, byte)),
                         hn::IfThenElse(odd, lookUp(first + 1, byte), lookUp(first, byte)));
      found = hn::Or(found, hn::IfThenElseZero(hn::Eq(ahead, hn::Zero(d)), ofFour));
      ahead = hn::Sub(ahead, hn::Set(d, 4));
    }
    return found;
  });
}

// Tests 64 codes that all lie within one vector's worth of the table, as clustered keys do.
HWY_INLINE bool testNearbyCodes(const uint32_t* codes, const uint32_t* table, uint64_t* bits) {
  const Tag<uint32_t> d;
  const uint32_t first = codes[0] / 32;
  const uint32_t window = 32 * hn::Lanes(d);
  if (codes[kRowsPerWord - 1] - 32 * first >= window) return false;
  const auto words = hn::LoadU(d, table + first);
  auto farthest = hn::Zero(d);
  testVectors(d, kRowsPerWord, bits, [&](size_t row) HWY_ATTR {
    const auto bit = hn::Sub(hn::LoadU(d, codes + row), hn::Set(d, 32 * first));
    farthest = hn::Or(farthest, bit);
    const auto lane = hn::And(hn::ShiftRight<5>(bit), hn::Set(d, hn::Lanes(d) - 1));
    const auto word = hn::TableLookupLanes(words, hn::IndicesFromVec(d, lane));
    return hn::TestBit(hn::Shr(word, hn::And(bit, hn::Set(d, 31))), hn::Set(d, 1));
  });
  return hn::AllTrue(d, hn::Lt(farthest, hn::Set(d, window)));
}

// Plain loads, as gather instructions are slower on many processors.
HWY_INLINE uint64_t testScatteredCodes(const uint32_t* codes, uint32_t count, const uint32_t* table) {
  uint64_t word = 0;
#pragma clang loop vectorize(disable) unroll_count(16)
  for (uint32_t i = count; i > 0; --i) {
    word = 2 * word + (table[codes[i - 1] / 32] >> (codes[i - 1] % 32) & 1);
    // Keeps the compiler from turning the loads into a gather.
    asm("" : "+r"(word));
  }
  return word;
}

void codesKernel(const uint32_t* codes, uint32_t count, const uint64_t* table, uint32_t entries,
                 uint64_t* bits) {
  const auto* halves = reinterpret_cast<const uint32_t*>(table);
  const uint32_t whole = count - count % kRowsPerWord;
  if (const uint32_t blocks = (entries - 1) / kBlockBits + 1; blocks <= kMaxShuffledBlocks) {
    testCodesByShuffling(codes, whole, reinterpret_cast<const uint8_t*>(table), blocks, bits);
  } else {
    for (uint32_t row = 0; row < whole; row += kRowsPerWord) {
      uint64_t* word = bits + row / kRowsPerWord;
      if (!testNearbyCodes(codes + row, halves, word))
        *word = testScatteredCodes(codes + row, kRowsPerWord, halves);
    }
  }
  if (whole < count) bits[whole / kRowsPerWord] = testScatteredCodes(codes + whole, count - whole, halves);
}

void offsetsKernel(const int64_t* values, uint32_t count, int64_t first, uint32_t limit, uint32_t* offsets) {
  const Tag<uint32_t> d;
  const Tag<int64_t> wide;
  for (uint32_t row = 0; row < count; row += hn::Lanes(d)) {
    const auto a = hn::BitCast(d, hn::Sub(hn::LoadU(wide, values + row), hn::Set(wide, first)));
    const auto b =
        hn::BitCast(d, hn::Sub(hn::LoadU(wide, values + row + hn::Lanes(wide)), hn::Set(wide, first)));
    const auto far = hn::VecFromMask(d, hn::Ne(hn::ConcatOdd(d, b, a), hn::Zero(d)));
    hn::StoreU(hn::Min(hn::Or(hn::ConcatEven(d, b, a), far), hn::Set(d, limit)), d, offsets + row);
  }
}

void bytesKernel(const uint8_t* bytes, uint32_t count, uint64_t* bits) {
  const Tag<uint8_t> d;
  testVectors(d, count, bits,
              [&](size_t row) HWY_ATTR { return hn::Ne(hn::LoadU(d, bytes + row), hn::Zero(d)); });
}

// Reads flat and constant operands alike, without a branch.
template <typename T>
class Loader {
 public:
  explicit Loader(Operand<T> operand)
      : values_(operand.constant ? repeated_ : operand.values), rowMask_(operand.constant ? 0 : ~size_t{0}) {
    if (operand.constant) hn::StoreU(hn::Set(Tag<T>(), operand.values[0]), Tag<T>(), repeated_);
  }

  HWY_INLINE hn::Vec<Tag<T>> at(size_t row) const { return hn::LoadU(Tag<T>(), values_ + (row & rowMask_)); }

 private:
  T repeated_[hn::MaxLanes(Tag<T>())];
  const T* values_;
  size_t rowMask_;
};

template <typename T>
void relationKernel(RowRelation relation, Operand<T> left, Operand<T> right, uint32_t count, uint64_t* bits) {
  const Tag<T> d;
  const Loader<T> a(left);
  const Loader<T> b(right);
  switch (relation) {
    case RowRelation::kEqual:
      return testVectors(d, count, bits, [&](size_t row) HWY_ATTR { return hn::Eq(a.at(row), b.at(row)); });
    case RowRelation::kLess:
      return testVectors(d, count, bits, [&](size_t row) HWY_ATTR { return hn::Lt(a.at(row), b.at(row)); });
    case RowRelation::kLessOrEqual:
      return testVectors(d, count, bits, [&](size_t row) HWY_ATTR { return hn::Le(a.at(row), b.at(row)); });
  }
}

void integersKernel(RowRelation relation, Operand<int64_t> a, Operand<int64_t> b, uint32_t count,
                    uint64_t* bits) {
  relationKernel(relation, a, b, count, bits);
}

void doublesKernel(RowRelation relation, Operand<double> a, Operand<double> b, uint32_t count,
                   uint64_t* bits) {
  relationKernel(relation, a, b, count, bits);
}

// For each byte, the numbers of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    for (uint8_t bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) table[byte][found++] = bit;
    }
  }
  return table;
}();

// The numbers of the set bits, in the first lanes.
template <typename D>
HWY_INLINE hn::Vec<D> setLanes(D d, uint64_t bits) {
  if constexpr (hn::MaxLanes(D()) <= 8) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), kSetBits[bits].data()));
  } else {
    return hn::Compress(hn::Iota(d, 0), maskOf(d, bits));
  }
}

uint32_t rowsKernel(const uint64_t* bits, uint32_t count, uint32_t* HWY_RESTRICT rows) {
  const Tag<uint32_t> d;
  const size_t lanes = hn::Lanes(d);
  const uint64_t laneBits = (uint64_t{1} << lanes) - 1;
  uint32_t* next = rows;
  for (size_t first = 0; first < count; first += kRowsPerWord) {
    uint64_t word = *bits++;
    if (count - first < kRowsPerWord) word &= (uint64_t{1} << (count - first)) - 1;
    if (word == 0) continue;
    auto start = hn::Set(d, first);
    HWY_UNROLL(8)
    for (size_t i = 0; i < kRowsPerWord; i += lanes) {
      const uint64_t part = (word >> i) & laneBits;
      hn::StoreU(hn::Add(start, setLanes(d, part)), d, next);
      next += std::popcount(part);
      start = hn::Add(start, hn::Set(d, lanes));
    }
  }
  return next - rows;
}

void expandKernel(const uint64_t* bits, uint32_t count, uint8_t* bytes) {
  const Tag<uint8_t> d;
  for (size_t row = 0; row < count; row += hn::Lanes(d)) {
    const auto set = maskOf(d, bits[row / kRowsPerWord] >> (row % kRowsPerWord));
    hn::StoreU(hn::IfThenElseZero(set, hn::Set(d, 1)), d, bytes + row);
  }
}

void blendKernel(const uint64_t* bits, uint32_t count, Operand<uint64_t> operand, uint64_t* out) {
  const Tag<uint64_t> d;
  const Loader<uint64_t> from(operand);
  for (size_t row = 0; row < count; row += hn::Lanes(d)) {
    const auto set = maskOf(d, bits[row / kRowsPerWord] >> (row % kRowsPerWord));
    hn::StoreU(hn::IfThenElse(set, from.at(row), hn::LoadU(d, out + row)), d, out + row);
  }
}

}  // namespace
}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

HWY_EXPORT(rangesKernel);
HWY_EXPORT(stringsKernel);
HWY_EXPORT(codesKernel);
HWY_EXPORT(offsetsKernel);
HWY_EXPORT(bytesKernel);
HWY_EXPORT(integersKernel);
HWY_EXPORT(doublesKernel);
HWY_EXPORT(rowsKernel);
HWY_EXPORT(expandKernel);
HWY_EXPORT(blendKernel);

void testRanges(const int64_t* values, uint32_t count, std::span<const IntegerRange> ranges, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(rangesKernel)(values, count, ranges, bits);
}

void testStrings(const StringView* values, uint32_t count, std::span<const StringView> keys, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(stringsKernel)(values, count, keys, bits);
  if (std::all_of(keys.begin(), keys.end(), [](const StringView& key) { return key.isInline(); })) return;
  for (size_t word = 0; word < wordsFor(count); ++word) {
    for (uint64_t candidates = bits[word]; candidates != 0; candidates &= candidates - 1) {
      const int bit = std::countr_zero(candidates);
      const size_t row = word * kRowsPerWord + bit;
      if (row >= count) return;
      bits[word] ^= uint64_t{std::find(keys.begin(), keys.end(), values[row]) == keys.end()} << bit;
    }
  }
}

void testCodes(const uint32_t* codes, uint32_t count, const uint64_t* table, uint32_t entries,
               uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(codesKernel)(codes, count, table, entries, bits);
}

void testOffsets(const int64_t* values, uint32_t count, int64_t first, const uint64_t* table,
                 uint32_t entries, uint64_t* bits) {
  // A piece at a time, so that the offsets stay in the first-level cache.
  constexpr uint32_t kPiece = 16 * kRowsPerWord;
  uint32_t offsets[kPiece];
  for (uint32_t row = 0; row < count; row += kPiece) {
    const uint32_t some = std::min(kPiece, count - row);
    HWY_DYNAMIC_DISPATCH(offsetsKernel)(values + row, some, first, entries - 1, offsets);
    testCodes(offsets, some, table, entries, bits + row / kRowsPerWord);
  }
}

void testBytes(const uint8_t* bytes, uint32_t count, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(bytesKernel)(bytes, count, bits);
}

void testRelation(RowRelation relation, Operand<int64_t> a, Operand<int64_t> b, uint32_t count,
                  uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(integersKernel)(relation, a, b, count, bits);
}

void testRelation(RowRelation relation, Operand<double> a, Operand<double> b, uint32_t count,
                  uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(doublesKernel)(relation, a, b, count, bits);
}

void invertBits(uint64_t* bits, uint32_t count) {
  for (size_t word = 0; word < wordsFor(count); ++word) bits[word] = ~bits[word];
}

void assignNullBits(const Vector& flat, bool value, uint64_t* bits) {
  if (!flat.nulls()) return;
  PodVector<uint64_t> nulls(wordsFor(flat.size()));
  testBytes(flat.nulls(), flat.size(), nulls.data());
  for (const uint64_t null : nulls) {
    *bits = value ? *bits | null : *bits & ~null;
    ++bits;
  }
}

uint32_t bitsToRows(const uint64_t* bits, uint32_t count, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(rowsKernel)(bits, count, rows);
}

void bitsToBytes(const uint64_t* bits, uint32_t count, uint8_t* bytes) {
  HWY_DYNAMIC_DISPATCH(expandKernel)(bits, count, bytes);
}

void blend(const uint64_t* bits, uint32_t count, Operand<uint64_t> from, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(blendKernel)(bits, count, from, out);
}

}  // namespace rubato
#endif
