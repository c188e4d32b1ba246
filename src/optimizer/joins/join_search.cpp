// Three searches, which share their trees. A greedy one gives a first tree and sets the budget. Within that,
// all connected pairs of sets are tried (DPccp, by Moerkotte and Neumann). Beyond it, the relations are put
// in a few orders and all trees over neighbours in each are tried (linearized DP, by Neumann and Radke).
#include "optimizer/joins/join_search.h"

#include <algorithm>
#include <queue>

namespace rubato {
namespace {

// The budget counts joins that are weighed. One takes about as long as 10 units of cost take to run.
constexpr double kCostPerBudget = 500;
constexpr double kLeastBudget = 4'000;
constexpr double kGreatestBudget = 200'000;
constexpr size_t kMaxExhaustiveRelations = 64;
constexpr size_t kMaxLinearizedRelations = 128;

using Order = std::vector<size_t>;

// Joins the two trees whose join is the smallest, until one is left.
class GreedySearch {
 public:
  explicit GreedySearch(JoinTrees& trees) : trees_(trees) {}

  const JoinTree* run() {
    for (size_t i = 0; i < trees_.relations(); ++i) add(trees_.leaf(i));
    for (size_t left = trees_.relations(); left > 1;) {
      if (candidates_.empty()) offer(smallest(), true);
      const auto [rows, a, b] = candidates_.top();
      candidates_.pop();
      if (!open_[a] || !open_[b]) continue;
      add(trees_.join(*std::exchange(open_[a], nullptr), *std::exchange(open_[b], nullptr)));
      --left;
    }
    return open_.back();
  }

 private:
  using Candidate = std::tuple<double, size_t, size_t>;

  void add(const JoinTree& tree) {
    open_.push_back(&tree);
    offer(open_.size() - 1, false);
  }

  void offer(size_t one, bool evenAcross) {
    for (size_t other = 0; other < open_.size(); ++other) {
      if (other != one && open_[other] && JoinTrees::canJoin(*open_[other], *open_[one], evenAcross))
        candidates_.emplace(trees_.rows(open_[other]->set | open_[one]->set), other, one);
    }
  }

  size_t smallest() const {
    const auto size = [](const JoinTree* tree) {
      return !tree || tree->attachment() ? JoinTree::kImpossible : tree->rows;
    };
    return std::ranges::min_element(open_, {}, size) - open_.begin();
  }

  JoinTrees& trees_;
  // Null for those that have been joined.
  std::vector<const JoinTree*> open_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
};

// Lists each pair of disjoint connected sets that are connected with each other, once.
class ConnectedPairs {
 public:
  using Pair = std::pair<uint64_t, uint64_t>;

  ConnectedPairs(const JoinTrees& trees, size_t budget) : budget_(budget) {
    for (size_t i = 0; i < trees.relations(); ++i) neighbors_.push_back(trees.leaf(i).neighbors.first64());
  }

  // By the size of their union. Empty if there are more than the budget.
  std::vector<std::vector<Pair>> list() && {
    bySize_.resize(neighbors_.size() + 1);
    for (size_t i = neighbors_.size(); i-- > 0;) {
      if (!grow(uint64_t{1} << i, upTo(i), [this](uint64_t set) { return pairUp(set); })) return {};
    }
    return std::move(bySize_);
  }

 private:
  static uint64_t upTo(size_t relation) { return ~uint64_t{0} >> (63 - relation); }

  uint64_t neighborsOf(uint64_t set) const {
    uint64_t all = 0;
    for (; set != 0; set &= set - 1) all |= neighbors_[std::countr_zero(set)];
    return all;
  }

  // Visits the set and each connected one that adds none of the excluded relations, until `visit` says to
  // stop.
  bool grow(uint64_t set, uint64_t excluded, FunctionRef<bool(uint64_t)> visit) const {
    if (!visit(set)) return false;
    const uint64_t next = neighborsOf(set) & ~excluded;
    for (uint64_t part = next; part != 0; part = (part - 1) & next) {
      if (!grow(set | part, excluded | next, visit)) return false;
    }
    return true;
  }

  bool pairUp(uint64_t set) {
    uint64_t excluded = set | upTo(std::countr_zero(set));
    const auto add = [&](uint64_t other) {
      bySize_[std::popcount(set | other)].emplace_back(set, other);
      return ++count_ <= budget_;
    };
    for (uint64_t next = neighborsOf(set) & ~excluded; next != 0; next &= next - 1) {
      const uint64_t start = next & -next;
      excluded |= start;
      if (!grow(start, excluded, add)) return false;
    }
    return true;
  }

  size_t budget_;
  size_t count_ = 0;
  std::vector<uint64_t> neighbors_;
  std::vector<std::vector<Pair>> bySize_;
};

// Returns whether that was within the budget.
bool tryConnectedPairs(JoinTrees& trees, size_t budget) {
  if (trees.relations() > kMaxExhaustiveRelations) return false;
  const std::vector<std::vector<ConnectedPairs::Pair>> bySize = ConnectedPairs(trees, budget).list();
  for (const std::vector<ConnectedPairs::Pair>& pairs : bySize) {
    for (const auto& [first, second] : pairs) {
      // A set has no tree if it holds an attached relation without those that it needs.
      const JoinTree* a = trees.find(RelationSet(first));
      const JoinTree* b = trees.find(RelationSet(second));
      if (a && b && JoinTrees::canJoin(*a, *b, false)) trees.join(*a, *b);
    }
  }
  return !bySize.empty();
}

// Tries every tree whose subtrees each hold relations that stand side by side in the order.
void tryIntervals(JoinTrees& trees, const Order& order) {
  const size_t count = order.size();
  // By first and last position.
  std::vector<const JoinTree*> best(count * count);
  for (size_t i = 0; i < count; ++i) best[i * count + i] = &trees.leaf(order[i]);
  const auto isClosed = [](const JoinTree& tree) { return tree.neighbors.within(tree.set); };
  for (size_t begin = count; begin-- > 0;) {
    RelationSet set = RelationSet::of(order[begin]);
    for (size_t last = begin + 1; last < count; ++last) {
      set.add(order[last]);
      JoinTree* joined = trees.find(set);
      for (size_t cut = begin; cut < last; ++cut) {
        const JoinTree* a = best[begin * count + cut];
        const JoinTree* b = a ? best[(cut + 1) * count + last] : nullptr;
        if (!b || (joined && a->cost + b->cost >= joined->cost)) continue;
        const bool planned = joined && joined->first->set == a->set;
        if (!JoinTrees::canJoin(*a, *b, planned || isClosed(*a) || isClosed(*b))) continue;
        if (joined) {
          trees.improve(*joined, *a, *b);
        } else {
          joined = &trees.join(*a, *b);
        }
      }
      best[begin * count + last] = joined;
    }
  }
}

bool hasCrossJoin(const JoinTree& tree) {
  if (tree.relation) return false;
  return !JoinTrees::canJoin(*tree.first, *tree.second, false) || hasCrossJoin(*tree.first) ||
         hasCrossJoin(*tree.second);
}

void listLeaves(const JoinTree& tree, Order& order) {
  if (tree.relation) return order.push_back(tree.set.first());
  listLeaves(*tree.first, order);
  listLeaves(*tree.second, order);
}

// From one relation on, always the neighbour that leaves the fewest rows.
Order orderFrom(const JoinTrees& trees, size_t start) {
  Order order = {start};
  JoinTree prefix{.set = trees.leaf(start).set, .neighbors = trees.leaf(start).neighbors};
  while (order.size() < trees.relations()) {
    std::tuple best(true, JoinTree::kImpossible, size_t{0});
    for (size_t i = 0; i < trees.relations(); ++i) {
      const JoinTree& leaf = trees.leaf(i);
      if (prefix.set.has(i) || !JoinTrees::canJoin(prefix, leaf, true)) continue;
      const bool across = !JoinTrees::canJoin(prefix, leaf, false);
      best = std::min(best, {across, across ? leaf.rows : trees.rows(prefix.set | leaf.set), i});
    }
    const JoinTree& next = trees.leaf(order.emplace_back(std::get<size_t>(best)));
    prefix.set |= next.set;
    prefix.neighbors |= next.neighbors;
  }
  return order;
}

void tryLinearOrders(JoinTrees& trees, const JoinTree& greedy, size_t budget) {
  const size_t count = trees.relations();
  Order order;
  listLeaves(greedy, order);
  tryIntervals(trees, order);
  Order starts;
  std::ranges::copy_if(order, std::back_inserter(starts),
                       [&](size_t i) { return !trees.leaf(i).attachment(); });
  std::ranges::sort(starts, {}, [&](size_t i) { return std::pair(trees.leaf(i).rows, i); });
  // Finding an order and trying it take about the same.
  starts.resize(std::min(starts.size(), 3 * budget / (count * count * count)));
  for (const size_t start : starts) tryIntervals(trees, orderFrom(trees, start));
}

}  // namespace

JoinSearchResult searchJoinTrees(JoinTrees& trees) {
  // Later searches improve it in place.
  const JoinTree* tree = GreedySearch(trees).run();
  if (trees.relations() <= 2) return {tree, true};
  const auto budget =
      static_cast<size_t>(std::clamp(tree->cost / kCostPerBudget, kLeastBudget, kGreatestBudget));
  const bool exhaustive = tryConnectedPairs(trees, budget);
  if (exhaustive && !hasCrossJoin(*tree)) return {tree, true};
  if (trees.relations() <= kMaxLinearizedRelations) tryLinearOrders(trees, *tree, budget);
  return {tree, false};
}

}  // namespace rubato
