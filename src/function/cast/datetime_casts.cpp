#include "function/cast/casts.h"
#include "function/row_function.h"

namespace rubato {
namespace {

// Like Trino's, this cast cannot fail: a date some 292,000 years away becomes the furthest timestamp.
Timestamp dateToTimestamp(int64_t days) {
  return {std::clamp(days, -Timestamp::kMaxDays, Timestamp::kMaxDays) * kMicrosPerDay};
}

int64_t timestampToDate(Timestamp timestamp) { return timestamp.days(); }

Timestamp changePrecision(Call& call, Timestamp timestamp) {
  return timestamp.rounded(call.resultType().precision());
}

}  // namespace

Implementation findDateTimeCast(const Type& from, const Type& to) {
  if (from.is(TypeKind::kDate) && to.is(TypeKind::kTimestamp)) return perRow<dateToTimestamp>;
  if (!from.is(TypeKind::kTimestamp)) return nullptr;
  if (to.is(TypeKind::kDate)) return perRow<timestampToDate>;
  if (!to.is(TypeKind::kTimestamp)) return nullptr;
  if (from.precision() < to.precision() && from.physical() == to.physical()) return passThrough;
  return perRow<changePrecision>;
}

}  // namespace rubato
