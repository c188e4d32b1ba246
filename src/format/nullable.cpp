#include "format/nullable.h"

#include <cstring>

#include "base/int128.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/nullable.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of 64 flags.
HWY_INLINE uint64_t bitsOf(const uint8_t* flags) {
  const hn::FixedTag<uint8_t, HWY_HAVE_SCALABLE ? 16 : HWY_MIN(HWY_MAX_BYTES, 64)> d;
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    bits |= hn::BitsFromMask(d, hn::Ne(hn::LoadU(d, flags + i), hn::Zero(d))) << i;
  }
  return bits;
}

HWY_INLINE size_t countBelow(uint64_t bits, size_t end) {
  return hwy::PopCount(bits & ((uint64_t{1} << end) - 1));
}

size_t countFlags(const uint8_t* flags, size_t count) {
  size_t total = 0;
  for (; count >= 64; count -= 64, flags += 64) total += hwy::PopCount(bitsOf(flags));
  return total + countBelow(bitsOf(flags), count);
}

uint32_t locate(const uint8_t* present, const uint32_t* rows, uint32_t count, uint32_t* positions,
                uint8_t* nulls) {
  if (!rows) {
    for (uint32_t i = 0; i < count; ++i) nulls[i] = present[i] ^ 1;
    return countFlags(present, count);
  }
  uint32_t found = 0;
  uint32_t before = 0;
  for (size_t i = 0, start = 0; i < count; start += 64) {
    const uint64_t bits = bitsOf(present + start);
    for (; i < count && rows[i] < start + 64; ++i) {
      const uint8_t hasValue = present[rows[i]];
      positions[found] = before + countBelow(bits, rows[i] - start);
      nulls[i] = hasValue ^ 1;
      found += hasValue;
    }
    before += hwy::PopCount(bits);
  }
  return found;
}

// From the back, so that no value is overwritten before it has moved.
template <typename T>
void spread(T* values, uint32_t valueCount, const uint8_t* nulls, uint32_t count, T filler) {
  const auto spreadDownTo = [&](uint32_t end) HWY_ATTR {
    while (count > end) {
      const bool isNull = nulls[--count];
      valueCount -= !isNull;
      const T value = values[valueCount];
      values[count] = isNull ? filler : value;
    }
  };
  if constexpr (HWY_TARGET <= HWY_AVX3 && (sizeof(T) == 4 || sizeof(T) == 8)) {
    const hn::ScalableTag<T> d;
    const hn::Rebind<uint8_t, decltype(d)> d8;
    const uint32_t lanes = hn::Lanes(d);
    spreadDownTo(count - count % lanes);
    while (count > 0) {
      count -= lanes;
      const auto present = hn::Eq(hn::PromoteTo(d, hn::LoadU(d8, nulls + count)), hn::Zero(d));
      valueCount -= hn::CountTrue(d, present);
      const auto expanded = hn::Expand(hn::LoadU(d, values + valueCount), present);
      hn::StoreU(hn::IfThenElse(present, expanded, hn::Set(d, filler)), d, values + count);
    }
  }
  spreadDownTo(0);
}

void spreadByWidth(void* values, size_t width, uint32_t valueCount, const uint8_t* nulls, uint32_t count,
                   uint32_t filler) {
  switch (width) {
    case 1:
      return spread<uint8_t>(static_cast<uint8_t*>(values), valueCount, nulls, count, filler);
    case 4:
      return spread<uint32_t>(static_cast<uint32_t*>(values), valueCount, nulls, count, filler);
    case 8:
      return spread<uint64_t>(static_cast<uint64_t*>(values), valueCount, nulls, count, filler);
    default:
      return spread<UInt128>(static_cast<UInt128*>(values), valueCount, nulls, count, filler);
  }
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

HWY_EXPORT(countFlags);
HWY_EXPORT(locate);
HWY_EXPORT(spreadByWidth);

size_t countPresent(const uint8_t* present, size_t count) {
  return HWY_DYNAMIC_DISPATCH(countFlags)(present, count);
}

uint32_t locateValues(const uint8_t* present, const uint32_t* rows, uint32_t count, uint32_t* positions,
                      uint8_t* nulls) {
  return HWY_DYNAMIC_DISPATCH(locate)(present, rows, count, positions, nulls);
}

void spreadValues(void* values, size_t width, uint32_t valueCount, const uint8_t* nulls, uint32_t count) {
  HWY_DYNAMIC_DISPATCH(spreadByWidth)(values, width, valueCount, nulls, count, 0);
}

void spreadCodes(uint32_t* codes, uint32_t valueCount, const uint8_t* nulls, uint32_t count,
                 uint32_t nullCode) {
  HWY_DYNAMIC_DISPATCH(spreadByWidth)(codes, sizeof *codes, valueCount, nulls, count, nullCode);
}

}  // namespace rubato
#endif
