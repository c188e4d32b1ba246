// Picks the order of joins and the side that each builds: by dynamic programming over the connected sets
// of relations, or greedily where there are too many or where a cross join cannot be avoided.
#include <limits>

#include "optimizer/joins/join_graph.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

// Dynamic programming takes up to 3^n steps.
constexpr size_t kMaxExactRelations = 11;

// Costs for one row, in probes of a hash table.
constexpr double kBuildCost = 3;
constexpr double kOutputCost = 0.5;
constexpr double kPairCost = 0.5;
// Noting which built rows have matched, and reading them again.
constexpr double kMatchFlagCost = 0.25;

constexpr double kImpossible = std::numeric_limits<double>::infinity();

// A way to join a set of relations.
struct Tree {
  RelationSet set;
  RelationSet neighbors;
  RelationSet keyNeighbors;
  double rows = 0;
  double width = 0;
  double cost = kImpossible;
  // Set for a single relation.
  const JoinRelation* relation = nullptr;
  // Otherwise, the two parts. If one is an attached relation, it is the second.
  const Tree* first = nullptr;
  const Tree* second = nullptr;
  bool buildsFirst = false;

  const Join* attachment() const {
    return relation && relation->attachment ? &*relation->attachment : nullptr;
  }
};

bool hasKey(const JoinRelation& attached) {
  const Join& join = *attached.attachment;
  const ColumnSet own(attached.plan->outputs());
  return std::ranges::any_of(
      conjunctsOf(join.condition ? join.condition : join.markTest),
      [&](const ExprPtr& conjunct) { return asEqualityAcross(*conjunct, own).has_value(); });
}

class JoinOrderer {
 public:
  JoinOrderer(const JoinGraph& graph, RuleContext& context) : graph_(graph), context_(context) {
    for (const JoinRelation& relation : graph.relations()) {
      const size_t index = leaves_.size();
      Tree& leaf = leaves_.emplace_back(
          Tree{{}, relation.neighbors, relation.keyNeighbors, relation.rows, relation.width, 0, &relation});
      leaf.set.set(index);
      if (relation.attachment && hasKey(relation)) keyedAttachments_.set(index);
    }
  }

  PlanPtr order() {
    if (leaves_.size() <= kMaxExactRelations) {
      if (const Tree* best = searchAll()) {
        context_.fired(step::kOrderJoinsExactly);
        return planOf(*best);
      }
    }
    context_.fired(step::kOrderJoinsGreedily);
    return planOf(*searchGreedily());
  }

 private:
  static bool canJoin(const Tree& first, const Tree& second, bool evenAcross) {
    if (first.attachment()) return false;
    if (second.attachment()) return isSubset(second.relation->needs, first.set);
    return evenAcross || (first.neighbors & second.set).any();
  }

  // Makes `joined` this join if that is cheaper than what it is.
  void consider(const Tree& first, const Tree& second, Tree& joined) const {
    if (joined.set.none()) {
      joined.set = first.set | second.set;
      joined.neighbors = first.neighbors | second.neighbors;
      joined.keyNeighbors = first.keyNeighbors | second.keyNeighbors;
      joined.rows = graph_.rows(joined.set);
    }
    const Join* attachment = second.attachment();
    const bool keyed = ((attachment ? keyedAttachments_ : first.keyNeighbors) & second.set).any();
    const double fixed = first.cost + second.cost + joined.rows * kOutputCost +
                         (keyed ? 0 : first.rows * second.rows * kPairCost);
    const double buildingSecond = second.rows * (kBuildCost + second.width) + first.rows;
    double buildingFirst = first.rows * (kBuildCost + first.width) + second.rows;
    if (attachment) {
      const bool canFlip = keyed && attachment->kind != JoinKind::kMark;
      buildingFirst = canFlip ? buildingFirst + (first.rows + second.rows) * kMatchFlagCost : kImpossible;
    }
    const double cost = fixed + std::min(buildingSecond, buildingFirst);
    if (cost >= joined.cost) return;
    joined.cost = cost;
    joined.first = &first;
    joined.second = &second;
    joined.buildsFirst = buildingFirst < buildingSecond;
    joined.width = first.width + (!attachment || attachment->kind == JoinKind::kLeft ? second.width : 0);
  }

  const Tree* searchAll() {
    // Indexed by set, a bit for each relation.
    std::vector<const Tree*> best(size_t{1} << leaves_.size());
    for (size_t i = 0; i < leaves_.size(); ++i) best[size_t{1} << i] = &leaves_[i];
    for (size_t set = 1; set < best.size(); ++set) {
      Tree joined;
      for (size_t part = (set - 1) & set; part != 0; part = (part - 1) & set) {
        const Tree* first = best[part];
        const Tree* second = best[set ^ part];
        if (!first || !second || (part > (set ^ part) && !second->attachment())) continue;
        if (canJoin(*first, *second, false)) consider(*first, *second, joined);
      }
      if (joined.first) best[set] = keep(joined);
    }
    return best.back();
  }

  // Joins the two trees whose join is the smallest, until one is left.
  const Tree* searchGreedily() {
    std::vector<const Tree*> trees;
    std::vector<Tree> candidates;
    const auto addCandidates = [&](const Tree& one, bool evenAcross) {
      for (const Tree* other : trees) {
        const auto [first, second] = other->attachment() ? std::pair(&one, other) : std::pair(other, &one);
        if (other != &one && canJoin(*first, *second, evenAcross))
          consider(*first, *second, candidates.emplace_back());
      }
    };
    const auto add = [&](const Tree* tree) {
      addCandidates(*tree, false);
      trees.push_back(tree);
    };
    for (const Tree& leaf : leaves_) add(&leaf);
    while (trees.size() > 1) {
      if (candidates.empty()) {
        const auto size = [](const Tree* tree) { return tree->attachment() ? kImpossible : tree->rows; };
        addCandidates(**std::ranges::min_element(trees, {}, size), true);
      }
      const Tree* joined = keep(*std::ranges::min_element(candidates, {}, &Tree::rows));
      const auto used = [&](const Tree* tree) { return tree == joined->first || tree == joined->second; };
      std::erase_if(trees, used);
      std::erase_if(candidates,
                    [&](const Tree& candidate) { return used(candidate.first) || used(candidate.second); });
      add(joined);
    }
    return trees[0];
  }

  const Tree* keep(const Tree& tree) { return joins_.emplace_back(std::make_unique<Tree>(tree)).get(); }

  PlanPtr planOf(const Tree& tree) const {
    if (tree.relation) return tree.relation->plan;
    std::vector<PlanPtr> inputs = {planOf(*tree.first), planOf(*tree.second)};
    if (tree.buildsFirst) std::swap(inputs[0], inputs[1]);
    Exprs conjuncts = graph_.predicatesBetween(tree.first->set, tree.second->set);
    if (!tree.second->attachment())
      return joined(JoinKind::kInner, inputs[0], inputs[1], std::move(conjuncts));
    Join join = *tree.second->attachment();
    if (tree.buildsFirst) {
      context_.fired(step::kBuildPreservedSide);
      join.kind = flipped(join.kind);
    }
    return filtered(makePlan(std::move(join), std::move(inputs)), std::move(conjuncts));
  }

  const JoinGraph& graph_;
  RuleContext& context_;
  std::vector<Tree> leaves_;
  RelationSet keyedAttachments_;
  std::vector<std::unique_ptr<Tree>> joins_;
};

class JoinRewriter {
 public:
  explicit JoinRewriter(RuleContext& context) : context_(context) {}

  PlanPtr rewrite(const PlanPtr& plan) {
    const auto recurse = [this](const PlanPtr& input) { return rewrite(input); };
    if (JoinGraph::startsAt(*plan))
      return JoinOrderer(JoinGraph(plan, estimator_, recurse), context_).order();
    PlanPtr result = rewriteInputs_(plan, recurse);
    const auto* join = result->as<Join>();
    if (join && join->kind == JoinKind::kFull &&
        estimator_.rows(result->input(0)) < estimator_.rows(result->input(1))) {
      return joined(JoinKind::kFull, result->input(1), result->input(0), conjunctsOf(*join));
    }
    return result;
  }

 private:
  RuleContext& context_;
  Estimator estimator_{context_.settings()};
  InputRewriter rewriteInputs_;
};

}  // namespace

PlanPtr orderJoins(const PlanPtr& plan, RuleContext& context) { return JoinRewriter(context).rewrite(plan); }

}  // namespace rubato
