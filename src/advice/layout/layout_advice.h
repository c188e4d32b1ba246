#pragma once

#include "advice/report.h"
#include "advice/table_usage.h"

namespace rubato::advice {

// `logsPerWeek` turns the log's sums into a week's. A table that cannot be read or rewritten gets the reason.
TableAdvice adviseTable(Engine& engine, const TableUsage& usage, Target target, double logsPerWeek);

}  // namespace rubato::advice
