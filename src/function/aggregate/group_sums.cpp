#include "function/aggregate/group_sums.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/aggregate/group_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

// Adds to the sums of four groups from `first` on. Scattering rows over so few sums would make each
// addition wait for the store of the last. Returns the OR of the values' magnitudes.
template <typename T>
uint64_t sumFour(const GroupIds& groups, uint32_t first, const T* values, T* sums) {
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> bits;
  const hn::RebindToUnsigned<decltype(d)> wide;
  const hn::Rebind<uint32_t, decltype(d)> narrow;
  const uint32_t lanes = hn::Lanes(d);
  auto sum0 = hn::Zero(d);
  auto sum1 = sum0;
  auto sum2 = sum0;
  auto sum3 = sum0;
  auto magnitudes = hn::Zero(wide);
  for (uint32_t row = 0; row < groups.rows; row += lanes) {
    const auto some = hn::IfThenElseZero(hn::FirstN(d, groups.rows - row), hn::LoadU(d, values + row));
    magnitudes = hn::Or(magnitudes, hn::BitCast(wide, hn::Abs(hn::BitCast(bits, some))));
    if (!groups.ids) {
      sum0 = hn::Add(sum0, some);
      continue;
    }
    const auto ids = hn::PromoteTo(wide, hn::LoadU(narrow, groups.ids + row));
    const auto in = [&](uint32_t group)
                        HWY_ATTR { return hn::RebindMask(d, hn::Eq(ids, hn::Set(wide, first + group))); };
    sum0 = hn::MaskedAddOr(sum0, in(0), sum0, some);
    sum1 = hn::MaskedAddOr(sum1, in(1), sum1, some);
    sum2 = hn::MaskedAddOr(sum2, in(2), sum2, some);
    sum3 = hn::MaskedAddOr(sum3, in(3), sum3, some);
  }
  const T totals[] = {hn::ReduceSum(d, sum0), hn::ReduceSum(d, sum1), hn::ReduceSum(d, sum2),
                      hn::ReduceSum(d, sum3)};
  for (uint32_t i = 0; i < 4 && first + i < groups.groups; ++i) sums[first + i] += totals[i];
  return hn::ReduceMax(wide, magnitudes);
}

bool sumFewIntegers(const GroupIds& groups, const int64_t* values, int64_t* sums) {
  std::fill_n(sums, groups.groups, 0);
  uint64_t magnitudes = 0;
  for (uint32_t first = 0; first < groups.groups; first += 4)
    magnitudes = sumFour(groups, first, values, sums);
  return std::bit_width(magnitudes) + std::bit_width(groups.rows) < 64;
}

void sumFewDoubles(const GroupIds& groups, const double* values, double* sums) {
  for (uint32_t first = 0; first < groups.groups; first += 4) sumFour(groups, first, values, sums);
}

void countFew(const GroupIds& groups, int64_t* counts) {
  const hn::ScalableTag<uint32_t> d;
  const uint32_t lanes = hn::Lanes(d);
  for (uint32_t group = 0; group < groups.groups; ++group) {
    size_t count = 0;
    uint32_t row = 0;
    for (; row + lanes <= groups.rows; row += lanes) {
      count += hn::CountTrue(d, hn::Eq(hn::LoadU(d, groups.ids + row), hn::Set(d, group)));
    }
    for (; row < groups.rows; ++row) count += groups.ids[row] == group;
    counts[group] += count;
  }
}

}  // namespace
}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {
namespace {

HWY_EXPORT(sumFewIntegers);
HWY_EXPORT(sumFewDoubles);
HWY_EXPORT(countFew);

}  // namespace

void countByGroup(const GroupIds& groups, int64_t* counts) {
  if (!groups.ids) {
    counts[0] += groups.rows;
  } else if (groups.groups <= GroupIds::kFewGroups) {
    HWY_DYNAMIC_DISPATCH(countFew)(groups, counts);
  } else {
    for (const uint32_t group : std::span(groups.ids, groups.rows)) ++counts[group];
  }
}

void sumByGroup(const GroupIds& groups, const double* values, double* sums) {
  if (groups.groups <= GroupIds::kFewGroups) return HWY_DYNAMIC_DISPATCH(sumFewDoubles)(groups, values, sums);
  for (uint32_t row = 0; row < groups.rows; ++row) sums[groups.ids[row]] += values[row];
}

bool sumFewGroups(const GroupIds& groups, const int64_t* values, int64_t* batchSums) {
  return HWY_DYNAMIC_DISPATCH(sumFewIntegers)(groups, values, batchSums);
}

}  // namespace rubato
#endif
