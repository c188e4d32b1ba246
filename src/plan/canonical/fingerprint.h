#pragma once

#include "plan/canonical/expr_hasher.h"

namespace rubato {

struct PlanFingerprint {
  PlanHash hash;
  // False if the plan calls a function such as rand(), so that two runs may differ on the same data.
  bool deterministic = true;
};

// What a plan computes from its tables, which count by name. It ignores column ids and names, the order of
// operands, conjuncts and inner joins, and the difference between LEFT and RIGHT joins. The order of the
// output columns counts. Plans with one exact hash give the same rows from the same data.
//
// Take it of a normalized plan (optimizer/normalize.h): later forms depend on statistics.
PlanFingerprint fingerprintOf(const Plan& plan, HashDetail detail = HashDetail::kExact);

}  // namespace rubato
