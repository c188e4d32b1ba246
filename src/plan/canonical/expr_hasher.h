#pragma once

#include <functional>
#include <unordered_map>

#include "plan/canonical/plan_hash.h"
#include "plan/plan.h"

namespace rubato {

enum class HashDetail : uint8_t {
  kExact,
  // Ignores the values of literals, the lengths of IN lists, and the sizes of types, which follow literals.
  kShape,
};

// Hashes the expressions and calls of plan nodes by what they compute. The order of the operands of AND,
// OR, IN, +, * and comparisons does not count, and a column counts as what `columnHash` makes of it.
class ExprHasher {
 public:
  ExprHasher(HashDetail detail, std::function<PlanHash(ColumnId)> columnHash)
      : detail_(detail), columnHash_(std::move(columnHash)) {}

  // The expression may be null.
  PlanHash of(const ExprPtr& expr);
  PlanHash of(const Column& column) { return columnHash_(column.id); }
  PlanHash of(const Type& type) const;
  // As the comparison that it stands for.
  PlanHash of(const JoinKey& key);
  PlanHash of(const SortKey& key) { return hashParts(of(key.column), key.descending, key.nullsFirst); }
  PlanHash of(const AggregateCall& call);
  PlanHash of(const WindowCall& call);
  // A limit or an offset.
  PlanHash of(std::optional<int64_t> count) const;
  PlanHash ofTableColumn(const Table& table, const ScanColumn& column) const;

  template <typename Item>
  std::vector<PlanHash> each(const std::vector<Item>& items) {
    std::vector<PlanHash> hashes;
    hashes.reserve(items.size());
    for (const Item& item : items) hashes.push_back(of(item));
    return hashes;
  }
  template <typename Item>
  PlanHash of(const std::vector<Item>& items) {
    return hashList(each(items));
  }

 private:
  PlanHash ofTree(const ExprPtr& expr);
  PlanHash ofNode(const Expr& expr, std::vector<PlanHash> arguments) const;
  PlanHash ofIn(const Expr& expr, std::vector<PlanHash> arguments) const;
  PlanHash ofCall(const Expr& expr, std::vector<PlanHash> arguments) const;
  PlanHash ofValue(const Value& value) const;
  PlanHash ofLambda(const Lambda& lambda) const;
  PlanHash ofFunction(const AggregateFunction& function) const;
  PlanHash ofBound(const FrameBound& bound);

  HashDetail detail_;
  std::function<PlanHash(ColumnId)> columnHash_;
  // A subtree in several places of one expression is hashed once.
  std::unordered_map<const Expr*, PlanHash> shared_;
};

// The two columns of `a = b`, if the expression is just that.
std::optional<std::pair<ColumnId, ColumnId>> equatedColumns(const Expr& expr);

// A join as if written with the side that it keeps first: RIGHT is LEFT with its inputs exchanged.
struct JoinOrientation {
  JoinKind kind = JoinKind::kInner;
  size_t first = 0;
};
JoinOrientation orientationOf(JoinKind kind);

}  // namespace rubato
