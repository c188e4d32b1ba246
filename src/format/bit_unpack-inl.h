// The unpacker behind bit_unpack.h, for Highway code that unpacks many short runs of one width.
// It is compiled once for each instruction set, hence the unusual guard.
#if defined(RUBATO_FORMAT_BIT_UNPACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RUBATO_FORMAT_BIT_UNPACK_INL_H
#undef RUBATO_FORMAT_BIT_UNPACK_INL_H
#else
#define RUBATO_FORMAT_BIT_UNPACK_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "base/int128.h"
#include "format/bit_unpack.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A byte permute moves each value's bytes into its lane, and two shifts cut off its neighbours' bits.
template <typename T, BitOrder kOrder>
class BitUnpacker {
 public:
  HWY_INLINE explicit BitUnpacker(uint32_t width) : width_(width) {}

  HWY_INLINE void dense(const uint8_t* packed, size_t first, size_t count, T* out) const {
    if (!fitsLane()) {
      for (size_t i = 0; i < count; ++i) out[i] = one(packed, first + i);
      return;
    }
    // Eight values end on a byte boundary, so the same permutes serve every step.
    constexpr size_t kStep = std::max<size_t>(kLanes, 8);
    constexpr size_t kVectors = kStep / kLanes;
    const D d;
    const uint32_t width = width_;
    HWY_ALIGN T permutes[kStep];
    HWY_ALIGN T shifts[kStep];
    size_t offsets[kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t start = (first + v * kLanes) * width;
      const V bits = hn::Add(hn::Mul(hn::Iota(d, 0), hn::Set(d, width)), hn::Set(d, start % 8));
      offsets[v] = start / 8;
      hn::Store(permuteFor(bits), d, permutes + v * kLanes);
      hn::Store(shiftFor(bits), d, shifts + v * kLanes);
    }
    for (size_t i = 0; i < count; i += kStep, packed += kStep / 8 * width) {
      for (size_t v = 0; v < kVectors; ++v) {
        const V lanes = permute(packed + offsets[v], hn::Load(d, permutes + v * kLanes));
        hn::StoreU(trim(lanes, hn::Load(d, shifts + v * kLanes), width), d, out + i + v * kLanes);
      }
    }
  }

  HWY_INLINE void selected(const uint8_t* packed, const uint32_t* positions, int64_t shift, size_t count,
                           T* out) const {
    const BitUnpacker self = *this;  // stores to `out` cannot change a copy
    size_t i = 0;
#if HWY_TARGET <= HWY_AVX3_DL
    // Positions that lie close together come out of two vectors of input at once.
    const D d;
    const hn::Repartition<uint8_t, D> d8;
    const size_t reach = (2 * sizeof(V) - sizeof(T) - 1) * 8;
    for (; self.fitsLane() && i < count; i += kLanes) {
      const size_t end = std::min(i + kLanes, count);
      if (size_t{positions[end - 1] - positions[i]} * self.width_ > reach) {
        for (size_t k = i; k < end; ++k) out[k] = self.one(packed, positions[k] + shift);
        continue;
      }
      const size_t start = (positions[i] + shift) * self.width_;
      const V distances = hn::Sub(loadPositions(positions + i, end - i), hn::Set(d, positions[i]));
      const V bits = hn::Add(hn::Mul(distances, hn::Set(d, self.width_)), hn::Set(d, start % 8));
      const auto indices = hn::And(hn::BitCast(d8, self.permuteFor(bits)), hn::Set(d8, 2 * sizeof(V) - 1));
      const uint8_t* from = packed + start / 8;
      const auto bytes = hn::TwoTablesLookupLanes(d8, hn::LoadU(d8, from), hn::LoadU(d8, from + sizeof(V)),
                                                  hn::IndicesFromVec(d8, indices));
      hn::StoreU(trim(hn::BitCast(d, bytes), self.shiftFor(bits), self.width_), d, out + i);
    }
#endif
    for (; i < count; ++i) out[i] = self.one(packed, positions[i] + shift);
  }

 private:
  static constexpr uint32_t kBits = 8 * sizeof(T);
  // Only AVX-512 VBMI permutes bytes across more than 128 bits.
  static constexpr size_t kLanes = (HWY_TARGET <= HWY_AVX3_DL ? 64 : 16) / sizeof(T);
  using D = hn::FixedTag<T, kLanes>;
  using V = hn::Vec<D>;

  bool fitsLane() const { return width_ > 0 && (width_ + 7 <= kBits || width_ == kBits); }

  HWY_INLINE T one(const uint8_t* packed, size_t index) const {
    const size_t bit = index * width_;
    const uint8_t* from = packed + bit / 8;
    uint64_t word = 0;
    std::memcpy(&word, from, 8);
    if constexpr (kOrder == BitOrder::kLittle) {
      if constexpr (kBits == 32) return word >> bit % 8 & ((uint64_t{1} << width_) - 1);
      return (UInt128{from[8]} << 64 | word) >> bit % 8 & ((UInt128{1} << width_) - 1);
    } else {
      word = __builtin_bswap64(word) << bit % 8;
      if constexpr (kBits == 64) word |= from[8] >> (8 - bit % 8);
      return width_ == 0 ? 0 : word >> (64 - width_);
    }
  }

  HWY_INLINE static V loadPositions(const uint32_t* positions, size_t count) {
    const hn::Rebind<uint32_t, D> d32;
    if constexpr (kBits == 32) {
      return hn::LoadN(d32, positions, count);
    } else {
      return hn::PromoteTo(D(), hn::LoadN(d32, positions, count));
    }
  }

  // `bits` says where each lane's value starts.
  HWY_INLINE V permuteFor(V bits) const {
    constexpr auto kOnes = static_cast<T>(0x0101010101010101);
    constexpr auto kAscending = static_cast<T>(0x0706050403020100);
    constexpr T kBytes = kOrder == BitOrder::kLittle ? kAscending : kOnes * (sizeof(T) - 1) - kAscending;
    return hn::Add(hn::Mul(hn::ShiftRight<3>(bits), hn::Set(D(), kOnes)), hn::Set(D(), kBytes));
  }
  HWY_INLINE V shiftFor(V bits) const {
    const V inByte = hn::And(bits, hn::Set(D(), 7));
    return kOrder == BitOrder::kLittle ? hn::Sub(hn::Set(D(), kBits - width_), inByte) : inByte;
  }
  HWY_INLINE static V permute(const uint8_t* from, V indices) {
    const hn::Repartition<uint8_t, D> d8;
#if HWY_TARGET <= HWY_AVX3_DL
    return hn::BitCast(
        D(), hn::TableLookupLanes(hn::LoadU(d8, from), hn::IndicesFromVec(d8, hn::BitCast(d8, indices))));
#else
    return hn::TableLookupBytes(hn::LoadU(d8, from), indices);
#endif
  }
  HWY_INLINE static V trim(V lanes, V shifts, uint32_t width) {
    return hn::ShiftRightSame(hn::Shl(lanes, shifts), static_cast<int>(kBits - width));
  }

  uint32_t width_;
};

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
