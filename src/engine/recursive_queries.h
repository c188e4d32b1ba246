#pragma once

#include "engine/statement_context.h"

namespace rubato {

// Runs the recursive WITH queries that a bound plan reads, each once, and returns a plan that reads their
// rows. Throws NOT_SUPPORTED for one that has not ended after the session's max_recursion_depth steps.
PlanPtr withRecursionsComputed(const PlanPtr& plan, StatementContext& context);

}  // namespace rubato
