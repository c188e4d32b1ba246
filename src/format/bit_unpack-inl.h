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

// Each 128-bit block of a vector loads its own 16 bytes of input. A byte shuffle then moves each value's
// bytes into its lane, and a shift and a mask cut off its neighbours' bits.
template <typename T, BitOrder kOrder>
class BitUnpacker {
 public:
  HWY_INLINE explicit BitUnpacker(uint32_t width) : width_(width) {
    for (size_t first = 0; first < kStep; first += kLanes) {
      const V bits = withinBlocks(hn::Mul(hn::Iota(D(), first), hn::Set(D(), width)));
      hn::Store(shuffleFor(bits), D(), shuffles_ + first);
      hn::Store(shiftFor(bits, width), D(), shifts_ + first);
    }
  }

  HWY_INLINE void dense(const uint8_t* packed, size_t first, size_t count, T* __restrict out) const {
    const size_t width = width_;
    const size_t oneByOne = fitsLane() ? std::min(count, -first % kStep) : count;
    size_t i = 0;
    for (; i < oneByOne; ++i) out[i] = one(packed, (first + i) * width, width);
    for (packed += (first + i) / kStep * width; i < count; i += kStep, packed += width) {
      for (size_t lane = 0; lane < kStep; lane += kLanes) {
        const V bytes = loadBlocks(packed + lane * width / 8, packed + (lane + kPerBlock) * width / 8);
        const V values =
            extract(bytes, hn::Load(D(), shuffles_ + lane), hn::Load(D(), shifts_ + lane), width);
        hn::StoreU(values, D(), out + i + lane);
      }
    }
  }

  HWY_INLINE void selected(const uint8_t* packed, const uint32_t* positions, int64_t shift, size_t count,
                           T* __restrict out) const {
    const size_t width = width_;
    const size_t origin = shift * width;
    const auto bitOf = [=](size_t i) { return origin + positions[i] * width; };
    size_t i = 0;
    if constexpr (kBits == 32) {
      // Worth trying if a block's values nearly always lie within its 16 bytes.
      const size_t closeSpan = std::min<size_t>(count * 16, INT32_MAX - 8);
      const bool close = count >= kLanes && fitsLane() && bitOf(count - 1) - bitOf(0) < closeSpan;
      for (const D d; close && i < count; i += kLanes) {
        i = std::min(i, count - kLanes);
        const V bits =
            withinBlocks(hn::MulAdd(hn::LoadU(d, positions + i), hn::Set(d, width), hn::Set(d, origin)));
        if (fitBlocks(bits)) [[likely]] {
          const V bytes = loadBlocks(packed + bitOf(i) / 8, packed + bitOf(i + kLanes - kPerBlock) / 8);
          hn::StoreU(extract(bytes, shuffleFor(bits), shiftFor(bits, width), width), d, out + i);
        } else {
          for (size_t k = i; k < i + kLanes; ++k) out[k] = one(packed, bitOf(k), width);
        }
      }
    }
#pragma clang loop vectorize(disable) unroll_count(2)
    for (; i < count; ++i) out[i] = one(packed, bitOf(i), width);
  }

 private:
  static constexpr uint32_t kBits = 8 * sizeof(T);
  // Eight values end on a byte boundary, so the same shuffles serve every step of that many.
  static constexpr size_t kStep = 8;
  static constexpr size_t kPerBlock = 16 / sizeof(T);
  static constexpr size_t kLanes = HWY_TARGET <= HWY_AVX2 ? 2 * kPerBlock : kPerBlock;
  using D = hn::FixedTag<T, kLanes>;
  using V = hn::Vec<D>;

  bool fitsLane() const { return width_ > 0 && (width_ + 7 <= kBits || width_ == kBits); }

  HWY_INLINE static T one(const uint8_t* packed, size_t bit, size_t width) {
    const uint8_t* from = packed + bit / 8;
    uint64_t word = 0;
    std::memcpy(&word, from, 8);
    if constexpr (kOrder == BitOrder::kLittle) {
      if constexpr (kBits == 32) return word >> bit % 8 & ((uint64_t{1} << width) - 1);
      return (UInt128{from[8]} << 64 | word) >> bit % 8 & ((UInt128{1} << width) - 1);
    } else {
      word = __builtin_bswap64(word) << bit % 8;
      if constexpr (kBits == 64) word |= from[8] >> (8 - bit % 8);
      return width == 0 ? 0 : word >> (64 - width);
    }
  }

  HWY_INLINE static V loadBlocks(const uint8_t* lower, [[maybe_unused]] const uint8_t* upper) {
    const hn::Full128<uint8_t> block;
    if constexpr (kLanes == kPerBlock) {
      return hn::BitCast(D(), hn::LoadU(block, lower));
    } else {
      return hn::BitCast(
          D(), hn::Combine(hn::Repartition<uint8_t, D>(), hn::LoadU(block, upper), hn::LoadU(block, lower)));
    }
  }

  // `bits` says where each lane's value starts: here in the input, and below in its block's 16 bytes.
  HWY_INLINE static V withinBlocks(V bits) {
    return hn::Sub(bits, hn::AndNot(hn::Set(D(), 7), hn::Broadcast<0>(bits)));
  }
  HWY_INLINE static bool fitBlocks(V bits) {
    const hn::RebindToSigned<D> d;
    return hn::AllFalse(d, hn::Gt(hn::BitCast(d, bits), hn::Set(d, 128 - kBits + 7)));
  }
  HWY_INLINE static V shuffleFor(V bits) {
    constexpr auto kOnes = static_cast<T>(0x0101010101010101);
    constexpr auto kAscending = static_cast<T>(0x0706050403020100);
    constexpr T kBytes = kOrder == BitOrder::kLittle ? kAscending : kOnes * (sizeof(T) - 1) - kAscending;
    const hn::Repartition<uint8_t, D> d8;
    const V lowBytes = hn::BitCast(D(), hn::And(hn::Iota(d8, 0), hn::Set(d8, 16 - sizeof(T))));
    return hn::Add(hn::TableLookupBytes(hn::ShiftRight<3>(bits), lowBytes), hn::Set(D(), kBytes));
  }
  HWY_INLINE static V shiftFor(V bits, size_t width) {
    const V inByte = hn::And(bits, hn::Set(D(), 7));
    return kOrder == BitOrder::kLittle ? inByte : hn::Sub(hn::Set(D(), kBits - width), inByte);
  }
  HWY_INLINE static V extract(V bytes, V shuffle, V shifts, size_t width) {
    return hn::And(hn::Shr(hn::TableLookupBytes(bytes, shuffle), shifts),
                   hn::Set(D(), ~T{0} >> (kBits - width)));
  }

  HWY_ALIGN T shuffles_[kStep];
  HWY_ALIGN T shifts_[kStep];
  uint32_t width_;
};

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
