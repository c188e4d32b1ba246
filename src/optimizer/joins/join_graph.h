#pragma once

#include <vector>

#include "optimizer/joins/relation_set.h"
#include "optimizer/plan_tools.h"

namespace rubato {

// An input of a tree of joins that is not such a join itself.
struct JoinRelation {
  PlanPtr plan;
  // Set for the right side of a left, semi, anti or mark join. It joins alone, in that way, with any
  // set that has the relations that it `needs`.
  std::optional<Join> attachment;
  RelationSet needs;
  // For an attachment: its join as it was written, and the other side of that.
  PlanPtr writtenJoin;
  PlanPtr writtenDriver;
  // Whether that join has an equality to hash.
  bool isKeyed = false;

  // The relations that it shares a predicate with, and those of them that it shares an equality with.
  RelationSet neighbors;
  RelationSet keyNeighbors;
};

// Joins that may be done in any order: the relations, in their written order, and the predicates between
// them.
class JoinGraph {
 public:
  struct Predicate {
    ExprPtr expr;
    RelationSet relations;
    // Set if it equates a value of one relation with a value of another.
    std::optional<Equality> equality;
  };

  // Columns that must all be equal, one from each of several relations.
  struct KeyMember {
    Column column;
    size_t relation = 0;
  };
  using KeyClass = std::vector<KeyMember>;

  // Whether the node can be the top of a graph.
  static bool startsAt(const Plan& plan);
  // `rewrite` is applied to each relation.
  JoinGraph(const PlanPtr& root, FunctionRef<PlanPtr(const PlanPtr&)> rewrite);

  const std::vector<JoinRelation>& relations() const { return relations_; }
  const std::vector<KeyClass>& keys() const { return keys_; }
  // Those that are neither part of a key nor a filter of one relation.
  const std::vector<Predicate>& predicates() const { return predicates_; }
  // All that the inner joins and the filters between them were written with.
  const Exprs& conjuncts() const { return conjuncts_; }
  RelationSet relationsOf(const ExprPtr& expr) const;
  // Whether an inner join was written without a condition.
  bool hasCrossJoin() const { return hasCrossJoin_; }
  // Whether projections between the joins dropped columns, which a reordered plan will have.
  bool dropsColumns() const { return dropsColumns_; }

  // The predicates that can be tested on the two sets together, and on neither alone.
  Exprs predicatesBetween(const RelationSet& left, const RelationSet& right) const;
  // Of the equal columns that a side has, the one with the greatest weight becomes a join's key.
  void preferKeysOf(FunctionRef<double(const KeyMember&)> weight);

 private:
  void collect(const PlanPtr& written, size_t reserved, FunctionRef<PlanPtr(const PlanPtr&)> rewrite);
  void addRelation(JoinRelation relation);
  void sortConjuncts();
  void addPredicate(const ExprPtr& conjunct, const RelationSet& set);
  void addKeyClass(const Columns& columns);
  void connect(const RelationSet& set, bool byKey);
  void connectAttachment(size_t index);

  std::vector<JoinRelation> relations_;
  std::unordered_map<ColumnId, size_t> relationOf_;
  RelationSet attached_;
  Exprs conjuncts_;
  std::vector<Predicate> predicates_;
  std::vector<KeyClass> keys_;
  bool hasCrossJoin_ = false;
  bool dropsColumns_ = false;
};

}  // namespace rubato
