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
    if (madeByRule && isFinished(original)) return original;
    if (!madeByRule) budget_ += kBudgetPerNode;
    PlanPtr plan = rewriteInputs_(original, [&](const PlanPtr& input) { return rewrite(input, madeByRule); });
    if (const PlanPtr result = applyFirst(plan)) return rewrite(result, true);
    unindexed_.push_back(plan);
    return plan;
  }

 private:
  // Most passes fire no rule, and so never ask.
  bool isFinished(const PlanPtr& plan) {
    finished_.insert(std::make_move_iterator(unindexed_.begin()), std::make_move_iterator(unindexed_.end()));
    unindexed_.clear();
    return finished_.contains(plan);
  }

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
  std::vector<PlanPtr> unindexed_;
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
