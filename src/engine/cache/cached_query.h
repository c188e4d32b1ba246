#pragma once

#include "engine/statement_context.h"

namespace rubato {

// Sends the rows of a query to the statement's sink: from the result cache if it has them, and else by
// running the plan. The plan has been bound for this statement, so access has been checked, and it holds the
// user's row filters and masks.
void answerQuery(PlanPtr bound, StatementContext& context);

}  // namespace rubato
