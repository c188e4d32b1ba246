#include "optimizer/rule.h"

namespace rubato {
namespace {

// The budget grows with the plan, so rules that undo each other cost linear time and no more.
constexpr int64_t kBaseBudget = 1000;
constexpr int64_t kBudgetPerNode = 16;

class RuleDriver {
 public:
  RuleDriver(std::span<const Rule> rules, RuleContext& context) : rules_(rules), context_(context) {}

  PlanPtr rewrite(const PlanPtr& original, bool madeByRule) {
    if (madeByRule && finished_.contains(original)) return original;
    if (!madeByRule) budget_ += kBudgetPerNode;
    PlanPtr plan = rewriteInputs_(original, [&](const PlanPtr& input) { return rewrite(input, madeByRule); });
    if (const PlanPtr result = applyFirst(plan)) return rewrite(result, true);
    finished_.insert(plan);
    return plan;
  }

 private:
  PlanPtr applyFirst(const PlanPtr& plan) {
    if (budget_ <= 0) return nullptr;
    for (const Rule& rule : rules_) {
      if (PlanPtr result = rule.apply(plan, context_)) {
        --budget_;
        context_.fired(rule.name);
        return result;
      }
    }
    return nullptr;
  }

  std::span<const Rule> rules_;
  RuleContext& context_;
  InputRewriter rewriteInputs_;
  std::unordered_set<PlanPtr> finished_;
  int64_t budget_ = kBaseBudget;
};

}  // namespace

void RuleContext::fired(std::string_view rule) {
  if (std::ranges::find(fired_, rule) == fired_.end()) fired_.push_back(rule);
}

PlanPtr applyRules(const PlanPtr& plan, std::span<const Rule> rules, RuleContext& context) {
  return RuleDriver(rules, context).rewrite(plan, false);
}

}  // namespace rubato
