#include "expr/row_bits.h"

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

using Codes = hn::Vec<Tag<uint32_t>>;

// `wordsAt(codes)` gives the 32-bit words of the table that hold the codes' bits.
template <typename WordsAt>
HWY_INLINE void testCodesIn(const uint32_t* codes, uint32_t count, uint64_t* bits, const WordsAt& wordsAt) {
  const Tag<uint32_t> d;
  testVectors(d, count, bits, [&](size_t row) HWY_ATTR {
    const Codes code = hn::LoadU(d, codes + row);
    return hn::TestBit(hn::Shr(wordsAt(code), hn::And(code, hn::Set(d, 31))), hn::Set(d, 1));
  });
}

// Looks in 2^kLevels pairs of vectors, choosing between halves by one bit of the word's number.
template <size_t kLevels, typename Indices>
HWY_INLINE Codes permuteTable(const uint32_t* table, Codes number, Indices withinPair) {
  const Tag<uint32_t> d;
  const size_t lanes = hn::Lanes(d);
  if constexpr (kLevels == 0) {
    return hn::TwoTablesLookupLanes(d, hn::LoadU(d, table), hn::LoadU(d, table + lanes), withinPair);
  } else {
    const uint32_t half = lanes << kLevels;
    return hn::IfThenElse(hn::TestBit(number, hn::Set(d, half)),
                          permuteTable<kLevels - 1>(table + half, number, withinPair),
                          permuteTable<kLevels - 1>(table, number, withinPair));
  }
}

// Permuting a table held in registers is several times as fast as gathering from memory.
template <size_t kLevels>
bool testCodesByPermuting(const uint32_t* codes, uint32_t count, const uint64_t* table, uint32_t entries,
                          uint64_t* bits) {
  const Tag<uint32_t> d;
  if (entries > (2 * hn::Lanes(d) * 32) << kLevels) return false;
  HWY_ALIGN uint32_t padded[(2 * hn::MaxLanes(Tag<uint32_t>())) << kLevels] = {};
  std::memcpy(padded, table, wordsFor(entries) * sizeof(uint64_t));
  testCodesIn(codes, count, bits, [&](Codes code) HWY_ATTR {
    const Codes number = hn::ShiftRight<5>(code);
    const Codes withinPair = hn::And(number, hn::Set(d, 2 * hn::Lanes(d) - 1));
    return permuteTable<kLevels>(padded, number, hn::IndicesFromVec(d, withinPair));
  });
  return true;
}

void codesKernel(const uint32_t* codes, uint32_t count, const uint64_t* table, uint32_t entries,
                 uint64_t* bits) {
  if (testCodesByPermuting<0>(codes, count, table, entries, bits)) return;
  if (testCodesByPermuting<2>(codes, count, table, entries, bits)) return;
  const Tag<uint32_t> d;
  testCodesIn(codes, count, bits, [&](Codes code) HWY_ATTR {
    // The lanes past the last row hold anything.
    const Codes number = hn::ShiftRight<5>(hn::Min(code, hn::Set(d, entries - 1)));
    return hn::GatherIndex(d, reinterpret_cast<const uint32_t*>(table), hn::BitCast(Tag<int32_t>(), number));
  });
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

uint32_t rowsKernel(const uint64_t* bits, uint32_t count, uint32_t* HWY_RESTRICT rows) {
  const Tag<uint32_t> d;
  const size_t lanes = hn::Lanes(d);
  const uint64_t laneBits = (uint64_t{1} << lanes) - 1;
  uint32_t* next = rows;
  for (size_t first = 0; first < count; first += kRowsPerWord) {
    uint64_t word = *bits++;
    if (count - first < kRowsPerWord) word &= (uint64_t{1} << (count - first)) - 1;
    if (word == 0) continue;
    auto numbers = hn::Iota(d, first);
    HWY_UNROLL(4)
    for (size_t i = 0; i < kRowsPerWord; i += lanes) {
      const uint64_t part = (word >> i) & laneBits;
      // Not CompressStore, whose instruction is very slow on some processors.
      hn::StoreU(hn::Compress(numbers, maskOf(d, part)), d, next);
      next += std::popcount(part);
      numbers = hn::Add(numbers, hn::Set(d, lanes));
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
