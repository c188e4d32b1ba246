#include "engine/explain/planned.h"

#include "learn/statement_history.h"
#include "optimizer/estimates.h"
#include "optimizer/stages.h"

namespace rubato::explain {
namespace {

std::string historyText(const Observation& seen) {
  return fmt::format("History: {}{:.0f} rows{}", seen.exact ? "" : "at least ", seen.rows,
                     seen.seconds > 0 ? fmt::format(" in {:.2f}ms", seen.seconds * 1000) : "");
}

class PlannedTree {
 public:
  PlannedTree(bool distributed, const PlanIds& ids, const OptimizerSettings& settings,
              StatementHistory* history)
      : describer_(ids), estimator_(settings), history_(history), shown_{.distributed = distributed} {}

  ShownPlan show(const PlanPtr& plan, const Destination& destination) && {
    describer_.nameScannedColumns(*plan);
    addFragment(plan);
    Node& root = shown_.fragments[0].root;
    root = describer_.delivered(*plan, std::move(root), destination);
    return std::move(shown_);
  }

 private:
  size_t addFragment(const PlanPtr& plan) {
    const size_t number = shown_.fragments.size();
    shown_.fragments.emplace_back();
    Node root = nodeOf(plan);
    shown_.fragments[number].root = std::move(root);
    return number;
  }

  Node sourceOf(const PlanPtr& plan) {
    const auto* shared = plan->as<Shared>();
    if (!shared) return describer_.remoteSource(*plan, addFragment(plan));
    if (!sharedFragments_.contains(shared->id)) {
      const size_t fragment = addFragment(plan->input());
      sharedFragments_[shared->id] = fragment;
    }
    return describer_.remoteSource(*plan, sharedFragments_[shared->id]);
  }

  Node nodeOf(const PlanPtr& plan) {
    const auto* shared = plan->as<Shared>();
    if (shared && shown_.distributed) return sourceOf(plan);
    Node node = describer_.describe(*plan);
    const auto rowsOf = [&](const PlanPtr& part) { return estimator_.rows(part); };
    node.estimate = estimateOf(*plan, rowsOf, rowsOf(plan));
    if (const std::optional<Observation> seen = history_ ? history_->find(plan) : std::nullopt) {
      node.details.insert(node.details.begin(), historyText(*seen));
    }
    if (shared && !sharedFragments_.try_emplace(shared->id).second) return node;
    for (size_t i = 0; i < plan->inputs().size(); ++i) {
      const bool stage = shown_.distributed && plan->as<Join>() && i == 1;
      node.children.push_back(stage ? sourceOf(plan->input(i)) : nodeOf(plan->input(i)));
    }
    return shown_.distributed ? describer_.withExchanges(*plan, std::move(node)) : std::move(node);
  }

  NodeDescriber describer_;
  Estimator estimator_;
  StatementHistory* history_;
  ShownPlan shown_;
  // Of the shared subplans that have been shown.
  std::unordered_map<uint32_t, size_t> sharedFragments_;
};

}  // namespace

ShownPlan showPlanned(const PlanPtr& plan, const Destination& destination, bool distributed,
                      const PlanIds& ids, const OptimizerSettings& settings, StatementHistory* history) {
  return PlannedTree(distributed, ids, settings, history).show(sketchPlan(plan, settings), destination);
}

}  // namespace rubato::explain
