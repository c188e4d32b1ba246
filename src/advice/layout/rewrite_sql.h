#pragma once

#include "advice/layout/read_costs.h"
#include "advice/layout/table_layout.h"

namespace rubato::advice {

// SQL that copies the table into the layout, fails unless the copy has the same rows, and then swaps their
// names. It drops nothing.
Rewrite rewriteSql(const FileTable& table, Connector& catalog, const Candidate& candidate,
                   StoredFormat format, Target target);

}  // namespace rubato::advice
