#pragma once

#include <optional>
#include <span>
#include <vector>

#include "expr/expr.h"
#include "type/value.h"

namespace rubato {

// A stretch of values in sort order. A missing bound is no bound.
struct ValueRange {
  std::optional<Value> low;
  std::optional<Value> high;
  bool lowIncluded = true;
  bool highIncluded = true;

  bool isPoint() const { return low && high && low->compare(*high) == 0; }
};

// A set of values of one type: ordered, disjoint ranges, and perhaps NULL. NaN is the greatest double,
// so `x > 1` is the range (1, Infinity] and only `x <> 1` reaches NaN.
class Domain {
 public:
  static Domain all(Type type);
  static Domain none(Type type);
  static Domain onlyNull(Type type);
  // Any of the values may be NULL.
  static Domain ofValues(const Type& type, std::span<const Value> values);
  // The ranges may overlap and come in any order.
  static Domain of(Type type, std::vector<ValueRange> ranges, bool hasNull);

  const Type& type() const { return type_; }
  const std::vector<ValueRange>& ranges() const { return ranges_; }
  bool hasNull() const { return hasNull_; }
  bool isAll() const;
  bool isNone() const { return ranges_.empty() && !hasNull_; }

  Domain intersect(const Domain& other) const;
  Domain unite(const Domain& other) const;
  Domain complement() const;
  bool overlaps(const Domain& other) const;
  bool contains(const Domain& other) const;

 private:
  Type type_;
  std::vector<ValueRange> ranges_;
  bool hasNull_ = false;
};

// What a predicate says about one column: it is true only for rows whose value is in the domain and,
// if `exact`, for all of those.
struct ColumnDomain {
  Column column;
  Domain domain;
  bool exact = false;
};

// One entry for each column that the predicate restricts.
std::vector<ColumnDomain> domainsOf(const ExprPtr& predicate);

}  // namespace rubato
