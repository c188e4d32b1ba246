#include "format/orc/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "format/orc/proto.h"
#include "format/orc/run_header.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/orc/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::orc::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// No vector is wider than a block, so that loops overrun their arrays by less than the padding.
constexpr size_t kBlock = 64;
template <typename T>
using Tag = hn::CappedTag<T, kBlock / sizeof(T)>;
using Words = hn::Vec<Tag<uint64_t>>;

template <typename V>
HWY_INLINE V unzigzagLanes(V value) {
  const hn::DFromV<V> d;
  return hn::Xor(hn::ShiftRight<1>(value), hn::Sub(hn::Zero(d), hn::And(value, hn::Set(d, 1))));
}

void unzigzagAll(uint64_t* values, size_t count) {
  const Tag<uint64_t> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::StoreU(unzigzagLanes(hn::LoadU(d, values + i)), d, values + i);
  }
}

void accumulate(uint64_t* values, size_t count, uint64_t start, bool descending) {
  const hn::CappedTag<uint64_t, 4> d;
  const auto sign = hn::Set(d, descending ? ~uint64_t{0} : 0);
  auto carry = hn::Set(d, start);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto sums = hn::Sub(hn::Xor(hn::LoadU(d, values + i), sign), sign);
    if (hn::Lanes(d) > 1) sums = hn::Add(sums, hn::Slide1Up(d, sums));
    if (hn::Lanes(d) > 2) sums = hn::Add(sums, hn::SlideUpLanes(d, sums, 2));
    hn::StoreU(hn::Add(sums, carry), d, values + i);
    carry = hn::Add(carry, hn::TableLookupLanes(sums, hn::IndicesFromVec(d, hn::Set(d, hn::Lanes(d) - 1))));
  }
}

uint32_t maxOf(const uint32_t* values, size_t count) {
  const Tag<uint32_t> d;
  auto max = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) max = hn::Max(max, hn::LoadU(d, values + i));
  max = hn::Max(max, hn::IfThenElseZero(hn::FirstN(d, count - i), hn::LoadU(d, values + i)));
  return hn::ReduceMax(d, max);
}

// How eight packed values get into lanes of 32 bits: each four from their own 16 bytes.
struct Unpacking {
  uint8_t bytes[32];
  uint32_t shifts[8];
};

constexpr bool fitsLane(uint32_t width) { return width <= 24 || width == 32; }

// By width.
alignas(64) constexpr auto kUnpackings = [] {
  std::array<Unpacking, 33> unpackings{};
  for (uint32_t width = 0; width < unpackings.size(); ++width) {
    for (uint32_t lane = 0; lane < 8; ++lane) {
      const uint32_t bit = lane * width - lane / 4 * (width / 2 * 8);
      unpackings[width].shifts[lane] = bit % 8;
      for (uint32_t i = 0; i < 4; ++i) unpackings[width].bytes[4 * lane + i] = bit / 8 + 3 - i;
    }
  }
  return unpackings;
}();

template <typename T, bool kSigned>
HWY_INLINE void unpackRun(const uint8_t* packed, uint32_t width, uint32_t count, T* out) {
  const hn::CappedTag<uint32_t, 8> d;
  const hn::Repartition<uint8_t, decltype(d)> d8;
  const hn::Repartition<T, decltype(d)> wide;
  const hn::Full128<uint8_t> block;
  const Unpacking unpacking = kUnpackings[width];
  const auto rightShifts = hn::Set(d, 32 - width);
  const auto load = [&](const uint8_t* from, auto tag) HWY_ATTR {
    if constexpr (hn::MaxLanes(decltype(tag)()) == 32) {
      return hn::Combine(tag, hn::LoadU(block, from + width / 2), hn::LoadU(block, from));
    } else {
      return hn::LoadU(tag, from);
    }
  };
  for (const T* end = out + count; out < end; out += 8, packed += width) {
#pragma unroll
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
      const auto bytes = load(packed + lane / 4 * (width / 2), d8);
      auto values = hn::BitCast(d, hn::TableLookupBytes(bytes, hn::LoadU(d8, unpacking.bytes + 4 * lane)));
      values = hn::Shr(hn::Shl(values, hn::LoadU(d, unpacking.shifts + lane)), rightShifts);
      if constexpr (sizeof(T) == sizeof(uint32_t)) {
        hn::StoreU(values, d, out + lane);
      } else if constexpr (kSigned) {
        const auto decoded = hn::BitCast(hn::RebindToSigned<decltype(d)>(), unzigzagLanes(values));
        const hn::RebindToSigned<decltype(wide)> signedWide;
        hn::StoreU(hn::BitCast(wide, hn::PromoteLowerTo(signedWide, decoded)), wide, out + lane);
        hn::StoreU(hn::BitCast(wide, hn::PromoteUpperTo(signedWide, decoded)), wide,
                   out + lane + hn::Lanes(wide));
      } else {
        hn::StoreU(hn::PromoteLowerTo(wide, values), wide, out + lane);
        hn::StoreU(hn::PromoteUpperTo(wide, values), wide, out + lane + hn::Lanes(wide));
      }
    }
  }
}

template <typename T, bool kSigned>
HWY_INLINE RunProgress decodeRuns(const uint8_t* bytes, size_t size, uint32_t count, T* out) {
  constexpr uint32_t kMaxRepeats = 10;
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  RunProgress progress;
  while (progress.bytes < size) {
    const uint8_t* run = bytes + progress.bytes;
    const RunHeader header{run[0], run[1]};
    const auto claim = [&](uint32_t values, size_t runBytes, uint32_t width) {
      if (progress.values + values > count || progress.bytes + runBytes > size) return false;
      progress = {progress.values + values, std::max(progress.widest, width), progress.bytes + runBytes};
      return true;
    };
    T* next = out + progress.values;
    if (header.encoding() == RunEncoding::kShortRepeat) {
      if (!claim(header.repeats(), 1 + header.valueBytes(), 8 * header.valueBytes())) break;
      const uint64_t stored = loadBigEndian(run + 1, header.valueBytes());
      const auto value = hn::Set(d, static_cast<T>(kSigned ? unzigzag(stored) : stored));
#pragma unroll
      for (size_t i = 0; i < kMaxRepeats; i += hn::Lanes(d)) hn::StoreU(value, d, next + i);
    } else {
      const uint32_t width = header.width();
      if (header.encoding() != RunEncoding::kDirect || !fitsLane(width)) break;
      if (!claim(header.size(), 2 + packedSize(header.size(), width), width)) break;
      unpackRun<T, kSigned>(run + 2, width, header.size(), next);
    }
  }
  return progress;
}

RunProgress decodeRuns64(const uint8_t* bytes, size_t size, uint32_t count, bool isSigned, uint64_t* out) {
  return isSigned ? decodeRuns<uint64_t, true>(bytes, size, count, out)
                  : decodeRuns<uint64_t, false>(bytes, size, count, out);
}

RunProgress decodeRuns32(const uint8_t* bytes, size_t size, uint32_t count, uint32_t* out) {
  return decodeRuns<uint32_t, false>(bytes, size, count, out);
}

// A bit for each byte of a block that ends a varint, among the first `size`.
HWY_INLINE uint64_t varintEnds(const uint8_t* bytes, size_t size) {
  const Tag<int8_t> d;
  uint64_t continues = 0;
  for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, reinterpret_cast<const int8_t*>(bytes) + i);
    continues |= hn::BitsFromMask(d, hn::IsNegative(block)) << i;
  }
  return size >= kBlock ? ~continues : ~continues & ((uint64_t{1} << size) - 1);
}

HWY_INLINE uint64_t loadWord(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The place of the set bit that has `rank` set bits below it. Some processors take hundreds of cycles for
// the instruction that does this.
HWY_INLINE uint32_t selectBit(uint64_t bits, uint32_t rank) {
  uint32_t place = 0;
#pragma unroll
  for (uint32_t half = 32; half > 0; half /= 2) {
    const uint32_t below = std::popcount(bits >> place & ((uint64_t{1} << half) - 1));
    const uint32_t passes = -static_cast<uint32_t>(below <= rank);
    rank -= below & passes;
    place += half & passes;
  }
  return place;
}

// Decodes in place words that each start with a varint of at most eight bytes.
HWY_INLINE uint64_t decodeWords(uint64_t* words, size_t count) {
  const Tag<uint64_t> d;
  const auto highBits = hn::Set(d, 0x8080'8080'8080'8080);
  const auto join = [&](Words value, uint64_t lowParts, int gap) HWY_ATTR {
    const auto low = hn::Set(d, lowParts);
    return hn::Or(hn::And(value, low), hn::ShiftRightSame(hn::AndNot(low, value), gap));
  };
  std::memset(words + count, 0, kBlock);
  auto bits = hn::Zero(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto value = hn::LoadU(d, words + i);
    const auto ends = hn::AndNot(value, highBits);
    value = hn::And(hn::AndNot(highBits, value), hn::Xor(ends, hn::Sub(ends, hn::Set(d, 1))));
    value = join(value, 0x00FF'00FF'00FF'00FF, 1);
    value = join(value, 0x0000'FFFF'0000'FFFF, 2);
    value = join(value, 0x0000'0000'FFFF'FFFF, 4);
    bits = hn::Or(bits, value);
    hn::StoreU(unzigzagLanes(value), d, words + i);
  }
  uint64_t lanes[kBlock / sizeof(uint64_t)] = {};
  hn::StoreU(bits, d, lanes);
  uint64_t all = 0;
  for (const uint64_t lane : lanes) all |= lane;
  return all;
}

// Whole blocks of varints that are all one byte long, or all two.
template <typename Unit>
HWY_INLINE void decodeUniform(const uint8_t* bytes, size_t size, size_t count, uint64_t* out,
                              VarintProgress& progress) {
  constexpr size_t kValues = kBlock / sizeof(Unit);
  constexpr uint64_t kEnds = sizeof(Unit) == 1 ? ~uint64_t{0} : 0xAAAA'AAAA'AAAA'AAAA;
  const Tag<uint64_t> d;
  const hn::Rebind<Unit, Tag<uint64_t>> units;
  size_t values = progress.values;
  size_t offset = progress.bytes;
  for (; values + kValues <= count && varintEnds(bytes + offset, size - offset) == kEnds;
       values += kValues, offset += kBlock) {
#pragma unroll
    for (size_t i = 0; i < kValues; i += hn::Lanes(d)) {
      auto value = hn::PromoteTo(d, hn::LoadU(units, reinterpret_cast<const Unit*>(bytes + offset) + i));
      if constexpr (sizeof(Unit) == 2) {
        value = hn::Or(hn::And(value, hn::Set(d, 0x7F)), hn::ShiftLeft<7>(hn::ShiftRight<8>(value)));
      }
      hn::StoreU(unzigzagLanes(value), d, out + values + i);
    }
    progress.bits |= (1 << 7 * sizeof(Unit)) - 1;
  }
  progress.values = values;
  progress.bytes = offset;
}

// Keeps of `ends` those before the first varint of more than eight bytes. The block starts with a varint.
HWY_INLINE uint64_t shortVarintEnds(uint64_t ends) {
  uint64_t longRuns = ~ends & ~ends >> 1;
  longRuns &= longRuns >> 2;
  longRuns &= longRuns >> 4;
  return ends & (longRuns - 1) & ~longRuns;
}

VarintProgress decodeVarints(const uint8_t* bytes, size_t size, size_t count, int64_t* out) {
  auto* words = reinterpret_cast<uint64_t*>(out);
  VarintProgress progress;
  decodeUniform<uint8_t>(bytes, size, count, words, progress);
  decodeUniform<uint16_t>(bytes, size, count, words, progress);
  size_t values = progress.values;
  size_t offset = progress.bytes;
  while (values < count) {
    const uint8_t* block = bytes + offset;
    uint64_t ends = shortVarintEnds(varintEnds(block, size - offset));
    if (ends == 0) break;
    size_t found = std::popcount(ends);
    if (found > count - values) {
      found = count - values;
      ends &= (uint64_t{2} << selectBit(ends, found - 1)) - 1;
    }
    offset += std::bit_width(ends);
    // Nine at a time, so that the trip count rarely changes from block to block.
    uint64_t starts = ends << 1 | 1;
    for (uint64_t* next = words + values; next < words + values + found;) {
#pragma unroll
      for (int i = 0; i < 9; ++i, starts &= starts - 1) *next++ = loadWord(block + std::countr_zero(starts));
    }
    values += found;
  }
  const uint64_t bits = decodeWords(words + progress.values, values - progress.values);
  return {values, offset, progress.bits | bits};
}

VarintProgress pickVarints(const uint8_t* bytes, size_t size, const uint32_t* positions, uint32_t origin,
                           size_t count, int64_t* out) {
  auto* words = reinterpret_cast<uint64_t*>(out);
  size_t values = 0;
  const uint8_t* last = nullptr;
  // `origin` moves along as the number of the first varint that starts in the block.
  uint64_t carry = 1;
  for (size_t offset = 0; values < count && offset + kBlock + sizeof(uint64_t) <= size; offset += kBlock) {
    const uint64_t ends = varintEnds(bytes + offset, kBlock);
    const uint64_t starts = ends << 1 | carry;
    const uint32_t found = std::popcount(starts);
    for (; values < count && positions[values] - origin < found; ++values) {
      const uint8_t* start = bytes + offset + selectBit(starts, positions[values] - origin);
      words[values] = loadWord(start);
      if ((~words[values] & 0x8080'8080'8080'8080) == 0) {
        count = values;
        break;
      }
      last = start;
    }
    carry = ends >> 63;
    origin += found;
  }
  if (values == 0) return {};
  const size_t passed = last - bytes + std::countr_zero(~loadWord(last) & 0x8080'8080'8080'8080) / 8 + 1;
  return {values, passed, decodeWords(words, values)};
}

VarintProgress skipVarints(const uint8_t* bytes, size_t size, size_t count) {
  size_t values = 0;
  for (size_t offset = 0; offset < size; offset += kBlock) {
    const uint64_t ends = varintEnds(bytes + offset, size - offset);
    const size_t found = std::popcount(ends);
    if (values + found >= count) return {count, offset + selectBit(ends, count - values - 1) + 1};
    values += found;
  }
  return {values, size};
}

}  // namespace rubato::orc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato::orc {

HWY_EXPORT(unzigzagAll);
HWY_EXPORT(accumulate);
HWY_EXPORT(maxOf);
HWY_EXPORT(decodeRuns64);
HWY_EXPORT(decodeRuns32);
HWY_EXPORT(decodeVarints);
HWY_EXPORT(pickVarints);
HWY_EXPORT(skipVarints);

void unzigzagAll(uint64_t* values, size_t count) { HWY_DYNAMIC_DISPATCH(unzigzagAll)(values, count); }

void accumulate(uint64_t* values, size_t count, uint64_t start, bool descending) {
  HWY_DYNAMIC_DISPATCH(accumulate)(values, count, start, descending);
}

uint32_t maxOf(const uint32_t* values, size_t count) { return HWY_DYNAMIC_DISPATCH(maxOf)(values, count); }

RunProgress decodeSimpleRuns(const uint8_t* bytes, size_t size, uint32_t count, bool isSigned,
                             uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(decodeRuns64)(bytes, size, count, isSigned, out);
}

RunProgress decodeSimpleRuns(const uint8_t* bytes, size_t size, uint32_t count, bool isSigned,
                             uint32_t* out) {
  invariant(!isSigned, "codes and lengths have no sign");
  return HWY_DYNAMIC_DISPATCH(decodeRuns32)(bytes, size, count, out);
}

VarintProgress decodeVarints(const uint8_t* bytes, size_t size, size_t count, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(decodeVarints)(bytes, size, count, out);
}

VarintProgress pickVarints(const uint8_t* bytes, size_t size, const uint32_t* positions, uint32_t origin,
                           size_t count, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(pickVarints)(bytes, size, positions, origin, count, out);
}

VarintProgress skipVarints(const uint8_t* bytes, size_t size, size_t count) {
  return HWY_DYNAMIC_DISPATCH(skipVarints)(bytes, size, count);
}

}  // namespace rubato::orc
#endif
