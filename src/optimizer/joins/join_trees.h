#pragma once

#include <deque>
#include <limits>

#include "optimizer/joins/join_sizes.h"

namespace rubato {

// The cheapest known way to join a set of relations. Costs are in probes of a small hash table.
struct JoinTree {
  static constexpr double kImpossible = std::numeric_limits<double>::infinity();

  RelationSet set;
  RelationSet neighbors;
  RelationSet keyNeighbors;
  RelationSet hashedNeighbors;
  double rows = 0;
  // The cost of storing its columns for one row.
  double width = 0;
  double cost = kImpossible;

  // Set for a single relation.
  const JoinRelation* relation = nullptr;
  // Whether that is a finished stage.
  bool stored = false;
  // If it is a scan: what returning its rows costs, and the most keys with which a runtime filter spares
  // that.
  double returnCost = 0;
  double maxFilterKeys = 0;

  // Otherwise, the two parts. If one is an attached relation, it is the second.
  const JoinTree* first = nullptr;
  const JoinTree* second = nullptr;
  bool buildsFirst = false;

  const Join* attachment() const {
    return relation && relation->attachment ? &*relation->attachment : nullptr;
  }
};

// The trees that have been tried for one graph, and the cost model that compares them.
class JoinTrees {
 public:
  // Both outlive it.
  JoinTrees(const JoinGraph& graph, const JoinSizes& sizes, bool runtimeFilters);

  size_t relations() const { return leaves_.size(); }
  const JoinTree& leaf(size_t relation) const { return *leaves_[relation]; }
  double rows(const RelationSet& set) const { return sizes_.rows(set); }
  // Null if there is none yet.
  JoinTree* find(const RelationSet& set) const { return slots_[slotOf(set)]; }

  // Whether they can be joined, in either order, without a cross join or, with `evenAcross`, at all.
  static bool canJoin(const JoinTree& a, const JoinTree& b, bool evenAcross) {
    if (a.attachment()) return !b.attachment() && a.relation->needs.within(b.set);
    if (b.attachment()) return b.relation->needs.within(a.set);
    return evenAcross || a.neighbors.meets(b.set);
  }
  // The tree of both sets, which this join becomes if it is the cheapest so far.
  JoinTree& join(const JoinTree& a, const JoinTree& b);
  // The same, where that tree is at hand.
  void improve(JoinTree& joined, const JoinTree& a, const JoinTree& b) const;

 private:
  size_t slotOf(const RelationSet& set) const;
  JoinTree& add(const JoinTree& tree);
  double hashJoinCost(const JoinTree& probe, const JoinTree& build, double matches,
                      bool dropsUnmatched) const;

  const JoinSizes& sizes_;
  bool runtimeFilters_;
  std::deque<JoinTree> trees_;
  std::vector<const JoinTree*> leaves_;
  // An open hash table of the trees, by set.
  std::vector<JoinTree*> slots_;
};

}  // namespace rubato
