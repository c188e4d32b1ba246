// The loops of vector_ops.h that work on plain arrays.
#include <limits>

#include "vector/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

uint32_t selectBytes(const uint8_t* bytes, uint32_t count, bool zero, uint32_t* rows) {
  const hn::CappedTag<uint32_t, 16> d;
  const hn::Rebind<uint8_t, decltype(d)> narrow;
  const uint32_t lanes = hn::Lanes(d);
  const auto flip = hn::SetMask(d, zero);
  auto numbers = hn::Iota(d, 0);
  uint32_t found = 0;
  uint32_t row = 0;
  for (; row + lanes <= count; row += lanes) {
    const auto set = hn::Ne(hn::PromoteTo(d, hn::LoadU(narrow, bytes + row)), hn::Zero(d));
    const auto wanted = hn::Xor(set, flip);
    hn::StoreU(hn::Compress(numbers, wanted), d, rows + found);
    found += hn::CountTrue(d, wanted);
    numbers = hn::Add(numbers, hn::Set(d, lanes));
  }
  for (; row < count; ++row) {
    rows[found] = row;
    found += (bytes[row] == 0) == zero;
  }
  return found;
}

IntegerRange minAndMax(const int64_t* values, size_t count) {
  const hn::ScalableTag<int64_t> d;
  const size_t lanes = hn::Lanes(d);
  auto low = hn::Set(d, std::numeric_limits<int64_t>::max());
  auto high = hn::Set(d, std::numeric_limits<int64_t>::min());
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(d, values + i);
    low = hn::Min(low, some);
    high = hn::Max(high, some);
  }
  IntegerRange range{hn::ReduceMin(d, low), hn::ReduceMax(d, high)};
  for (; i < count; ++i) range = {std::min(range.min, values[i]), std::max(range.max, values[i])};
  return range;
}

}  // namespace
}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {
namespace {

HWY_EXPORT(selectBytes);
HWY_EXPORT(minAndMax);

// Unrolled plain loads beat the gather instructions on most processors.
template <typename T>
void gatherAs(const void* values, Rows rows, void* out) {
  const T* __restrict from = static_cast<const T*>(values);
  T* __restrict to = static_cast<T*>(out);
#pragma clang loop vectorize(disable) unroll_count(8)
  for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
}

}  // namespace

uint32_t selectNonZero(const uint8_t* bytes, uint32_t count, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(selectBytes)(bytes, count, false, rows);
}

uint32_t selectZero(const uint8_t* bytes, uint32_t count, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(selectBytes)(bytes, count, true, rows);
}

IntegerRange rangeOf(const int64_t* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(minAndMax)(values, count);
}

void gather(const void* values, size_t width, Rows rows, void* out) {
  switch (width) {
    case 0:
      return;
    case 1:
      return gatherAs<uint8_t>(values, rows, out);
    case 4:
      return gatherAs<uint32_t>(values, rows, out);
    case 8:
      return gatherAs<uint64_t>(values, rows, out);
    case 16:
      return gatherAs<StringView>(values, rows, out);
    default:
      bug("no values have this width");
  }
}

}  // namespace rubato
#endif
