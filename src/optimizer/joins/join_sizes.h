#pragma once

#include <deque>

#include "optimizer/estimates.h"
#include "optimizer/joins/join_graph.h"
#include "optimizer/key_links.h"
#include "optimizer/plan_history.h"

namespace rubato {

// The rows of any of a graph's relations joined, whatever the order.
class JoinSizes {
 public:
  // The graph and the estimator outlive it.
  JoinSizes(const JoinGraph& graph, Estimator& estimator, PlanHistory* history);

  // Of one relation by itself.
  double rowsOf(size_t relation) const { return relations_[relation].rows; }
  double rows(const RelationSet& set) const;
  // The relations that it meets on a key that has to be hashed, as it is no integer in a narrow range.
  const RelationSet& hashedNeighbors(size_t relation) const { return relations_[relation].hashedNeighbors; }

 private:
  struct Relation {
    const Statistics* statistics = nullptr;
    double rows = 1;
    // Of what joining it multiplies the rows by, before keys and predicates.
    double logFactor = 0;
    // To the smaller relations, so that each pair is counted once.
    KeyLinks links;
    size_t keys = 0;
    RelationSet hashedNeighbors;
    uint64_t errorKey = 0;
  };
  struct Member {
    size_t relation = 0;
    ExprPtr value;
  };

  void addRelation(const JoinRelation& relation);
  void addKey(std::vector<Member> members, bool nullsEqual);
  double selectivityOf(const ExprPtr& predicate) const;

  const JoinGraph& graph_;
  Estimator& estimator_;
  std::vector<Relation> relations_;
  std::deque<ColumnStatistics> keyColumns_;
  size_t links_ = 0;
  // The logarithms of the shares that the other predicates keep.
  std::vector<std::pair<RelationSet, double>> predicates_;
  std::unique_ptr<JoinHistory> history_;
};

}  // namespace rubato
