#pragma once

#include "plan/plan.h"

namespace rubato {

// A barrier stands above a table's row filter and masks, and passes all rows on. No expression, runtime
// filter, sample or pushdown may cross it, in either direction. It is a Limit that limits nothing, which no
// query gives: most passes have to stop at a limit anyway.
inline constexpr Limit kBarrier{};

inline bool isBarrier(const Limit& limit) { return limit.offset == 0 && !limit.count; }
inline bool isBarrier(const Plan& plan) { return plan.as<Limit>() && isBarrier(*plan.as<Limit>()); }

}  // namespace rubato
