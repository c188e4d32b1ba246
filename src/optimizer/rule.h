#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "optimizer/optimizer.h"
#include "optimizer/plan_tools.h"

namespace rubato {

// What the rules share while one statement is optimized.
class RuleContext {
 public:
  RuleContext(PlanIds& ids, const OptimizerSettings& settings) : ids_(ids), settings_(settings) {}

  PlanIds& ids() const { return ids_; }
  const OptimizerSettings& settings() const { return settings_; }

  // Notes that a rule changed the plan.
  void fired(std::string_view rule);
  const std::vector<std::string_view>& firedRules() const { return fired_; }

 private:
  PlanIds& ids_;
  const OptimizerSettings& settings_;
  std::vector<std::string_view> fired_;
};

// Rewrites one node whose inputs have been rewritten, or returns null. The result has at least the node's
// columns, in any order.
struct Rule {
  std::string_view name;
  PlanPtr (*apply)(const PlanPtr& plan, RuleContext& context);
};

// Applies rules from the leaves up until none fires, or until each node has had its share of rewrites.
PlanPtr applyRules(const PlanPtr& plan, std::span<const Rule> rules, RuleContext& context);

}  // namespace rubato
