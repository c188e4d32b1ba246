#include "format/bit_unpack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/bit_unpack.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "format/bit_unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {

template <typename T>
void unpackDense(BitOrder order, const uint8_t* packed, uint32_t width, size_t first, size_t count, T* out) {
  if (order == BitOrder::kLittle) {
    BitUnpacker<T, BitOrder::kLittle>(width).dense(packed, first, count, out);
  } else {
    BitUnpacker<T, BitOrder::kBig>(width).dense(packed, first, count, out);
  }
}

template <typename T>
void unpackSelected(BitOrder order, const uint8_t* packed, uint32_t width, const uint32_t* positions,
                    int64_t shift, size_t count, T* out) {
  if (order == BitOrder::kLittle) {
    BitUnpacker<T, BitOrder::kLittle>(width).selected(packed, positions, shift, count, out);
  } else {
    BitUnpacker<T, BitOrder::kBig>(width).selected(packed, positions, shift, count, out);
  }
}

void expandFlags(BitOrder order, const uint8_t* packed, size_t first, size_t count, uint8_t* out) {
  const hn::CappedTag<uint8_t, 64> d;
  const size_t lanes = hn::Lanes(d);
  const unsigned skipped = first % 8;
  packed += first / 8;
  for (size_t i = 0; i < count; i += lanes, packed += lanes / 8) {
    uint64_t bits = 0;
    std::memcpy(&bits, packed, 8);
    if (order == BitOrder::kLittle) {
      bits = (UInt128{packed[8]} << 64 | bits) >> skipped;
    } else {
      bits = __builtin_bswap64(__builtin_bswap64(bits) << skipped | packed[8] >> (8 - skipped));
    }
    const auto flags =
        hn::IfThenElseZero(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)), hn::Set(d, 1));
    hn::StoreU(order == BitOrder::kLittle ? flags : hn::Reverse8(d, flags), d, out + i);
  }
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

void unpackBits(BitOrder order, const uint8_t* packed, uint32_t width, size_t first, size_t count,
                uint32_t* out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(unpackDense<uint32_t>)(order, packed, width, first, count, out);
}

void unpackBits(BitOrder order, const uint8_t* packed, uint32_t width, size_t first, size_t count,
                uint64_t* out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(unpackDense<uint64_t>)(order, packed, width, first, count, out);
}

void unpackBitsAt(BitOrder order, const uint8_t* packed, uint32_t width, const uint32_t* positions,
                  int64_t shift, size_t count, uint32_t* out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(unpackSelected<uint32_t>)(order, packed, width, positions, shift, count,
                                                              out);
}

void unpackBitsAt(BitOrder order, const uint8_t* packed, uint32_t width, const uint32_t* positions,
                  int64_t shift, size_t count, uint64_t* out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(unpackSelected<uint64_t>)(order, packed, width, positions, shift, count,
                                                              out);
}

HWY_EXPORT(expandFlags);

void unpackFlags(BitOrder order, const uint8_t* packed, size_t first, size_t count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(expandFlags)(order, packed, first, count, out);
}

}  // namespace rubato
#endif
