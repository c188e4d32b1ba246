#pragma once

#include <bitset>
#include <vector>

#include "optimizer/estimates.h"
#include "optimizer/plan_tools.h"
#include "optimizer/statistics.h"

namespace rubato {

// A larger tree of joins is ordered in pieces.
inline constexpr size_t kMaxRelations = 256;
using RelationSet = std::bitset<kMaxRelations>;

inline bool isSubset(const RelationSet& part, const RelationSet& whole) { return (part & ~whole).none(); }

// An input of a tree of joins that is not such a join itself.
struct JoinRelation {
  PlanPtr plan;
  // Set for the right side of a left, semi, anti or mark join. It joins alone, in that way, with any
  // set that has the relations that it `needs`.
  std::optional<Join> attachment;
  RelationSet needs;

  double rows = 1;
  // What joining it multiplies the rows by, before the graph's predicates.
  double factor = 1;
  // The cost of storing its columns for one row.
  double width = 0;
  // The relations that it shares a predicate with, and those of them that it shares an equality with.
  RelationSet neighbors;
  RelationSet keyNeighbors;
};

// Joins that may be done in any order: the relations, and the predicates between them.
class JoinGraph {
 public:
  // Whether the node can be the top of a graph.
  static bool startsAt(const Plan& plan);
  // `rewrite` is applied to each relation.
  JoinGraph(const PlanPtr& root, Estimator& estimator, FunctionRef<PlanPtr(const PlanPtr&)> rewrite);

  const std::vector<JoinRelation>& relations() const { return relations_; }
  // The rows of some relations joined, whatever the order.
  double rows(const RelationSet& set) const;
  // The predicates that can be tested on the two sets together, and on neither alone.
  Exprs predicatesBetween(const RelationSet& left, const RelationSet& right) const;

 private:
  struct Predicate {
    ExprPtr expr;
    RelationSet relations;
    double logSelectivity = 0;
  };

  // Columns that must all be equal, one from each of several relations.
  struct KeyMember {
    Column column;
    size_t relation = 0;
    ColumnStatistics statistics;
    double logDomain = 0;
  };
  using KeyClass = std::vector<KeyMember>;

  // Two relations that meet on several keys.
  struct Correction {
    size_t first = 0;
    size_t second = 0;
    double logFactor = 0;
  };

  void collect(const PlanPtr& plan, size_t reserved, FunctionRef<PlanPtr(const PlanPtr&)> rewrite);
  void addRelation(JoinRelation relation);
  RelationSet relationsOf(const ExprPtr& expr) const;
  void sortConjuncts();
  void addKeyClass(const Columns& columns);
  void estimateRelations();
  void estimateKeys();
  void estimatePredicates();
  void connect(const RelationSet& set, bool byKey);

  Estimator& estimator_;
  std::vector<JoinRelation> relations_;
  std::unordered_map<ColumnId, size_t> relationOf_;
  std::vector<ColumnStatistics> marks_;
  Exprs conjuncts_;
  std::vector<Predicate> predicates_;
  std::vector<KeyClass> keys_;
  std::vector<Correction> corrections_;
  std::vector<double> logFactors_;
};

}  // namespace rubato
