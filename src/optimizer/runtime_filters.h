#pragma once

#include "optimizer/optimizer.h"

namespace rubato {

inline bool isRuntimeFilter(const ExprPtr& filter) { return filter->is(ExprKind::kInKeySet); }

// Gives the keys of a finished stage to every scan in `plan` whose rows count only if they match one.
// `reduced` says whether the stage dropped rows; the keys of a whole table rarely filter anything.
PlanPtr addRuntimeFilters(const PlanPtr& plan, const StageResult& stage, bool reduced,
                          const OptimizerSettings& settings);

// For EXPLAIN: marks the scans that a join's right side would filter, where `filters` says so of that side.
PlanPtr sketchRuntimeFilters(const PlanPtr& plan, FunctionRef<bool(const Plan&)> filters,
                             const OptimizerSettings& settings);

}  // namespace rubato
