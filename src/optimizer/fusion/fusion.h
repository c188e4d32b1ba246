#pragma once

#include <optional>
#include <span>

#include "optimizer/rule.h"

namespace rubato {

// One plan that does the work of several, its members. Each of its rows belongs to at least one of them.
struct Fusion {
  // All of its columns are new.
  PlanPtr plan;
  // For each member, the conjuncts that pick its rows. None can fail.
  std::vector<Exprs> residuals;
};

// Fuses plans of one shape that differ in their filters, columns and aggregate calls. Adds to `columns` the
// fused column for each column of a member. Nothing if the plans differ otherwise, or if the fused plan might
// cost more than they do apart.
std::optional<Fusion> fuse(std::span<const PlanPtr> members, Substitution& columns, RuleContext& context);

}  // namespace rubato
