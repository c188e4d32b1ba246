#pragma once

#include "plan/canonical/plan_hash.h"
#include "plan/plan.h"

namespace rubato::cache {

// A hash of a plan just as the binder gave it, column ids and all, in one quick pass. Plans with the same one
// have the same normalized plan, so a query that comes again need not be normalized to find its result.
PlanHash hashAsBound(const Plan& bound);

}  // namespace rubato::cache
