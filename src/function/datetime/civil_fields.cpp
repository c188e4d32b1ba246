#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/datetime/civil_fields.cpp"
#include "function/datetime/civil_fields.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {

// A plain loop, which the compiler vectorizes for each instruction set.
template <CivilField kField>
bool extractOne(std::span<const int64_t> days, int64_t* HWY_RESTRICT out) {
  uint64_t bits = 0;
  for (size_t i = 0; i < days.size(); ++i) {
    const uint64_t shifted = static_cast<uint64_t>(days[i]) + kDaysFromMarchOfYearZero;
    bits |= shifted;
    out[i] = fieldOf(civilAfterMarchOfYearZero(static_cast<uint32_t>(shifted)), kField);
  }
  return bits >> 30 == 0;
}

bool extractAny(std::span<const int64_t> days, CivilField field, int64_t* out) {
  constexpr decltype(&extractOne<CivilField::kYear>) kLoops[] = {
      extractOne<CivilField::kYear>,         extractOne<CivilField::kQuarter>,
      extractOne<CivilField::kMonth>,        extractOne<CivilField::kDay>,
      extractOne<CivilField::kDayOfQuarter>, extractOne<CivilField::kDayOfYear>};
  return kLoops[static_cast<size_t>(field)](days, out);
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

HWY_EXPORT(extractAny);

bool extractField(std::span<const int64_t> days, CivilField field, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(extractAny)(days, field, out);
}

std::vector<int64_t> daysOf(std::span<const int64_t> micros) {
  std::vector<int64_t> days(micros.size());
  for (size_t i = 0; i < micros.size(); ++i) days[i] = Timestamp{micros[i]}.days();
  return days;
}

}  // namespace rubato
#endif
