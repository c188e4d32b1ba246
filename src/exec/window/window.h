#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// The columns that the operator needs of its input to give `output`.
Layout windowLayout(const Window& window, const Layout& output);
OperatorPtr makeWindow(const Window& window, const Layout& output, QueryContext& query, BatchOperator& next);

}  // namespace rubato
