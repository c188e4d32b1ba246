#pragma once

#include "exec/layout.h"
#include "exec/operator.h"
#include "plan/plan.h"

namespace rubato {

// The columns of the left side that the join needs in order to give `output`.
Layout probeLayout(const Join& join, const Plan& left, const Layout& output);

// Takes the left side's rows, in the layout above. `build` is the whole right side.
OperatorPtr makeHashJoin(const Join& join, const Layout& input, const Materialized& build,
                         const Layout& output, QueryContext& query, BatchOperator& next);

}  // namespace rubato
