#pragma once

#include <cstdint>
#include <vector>

#include "binder/binding.h"

namespace rubato::binder {

// Indexes of group keys, ascending.
using KeySubset = std::vector<size_t>;

inline constexpr size_t kMaxGroupingSets = 2048;

// The sets that GROUP BY stands for. `keyOf` numbers the expressions; it is told whether one stands
// inside ROLLUP, CUBE or GROUPING SETS. Throws TOO_MANY_GROUPING_SETS.
std::vector<KeySubset> enumerateGroupingSets(const ast::GroupBy& groupBy, Binding& binding,
                                             FunctionRef<size_t(const ast::Expression&, bool inSets)> keyOf);

// An aggregation by several sets of keys at once.
struct MultipleGrouping {
  struct Key {
    ExprPtr value;
    // NULL in the groups of the sets that lack the key.
    Column output;
  };

  // A column that has one number in all groups of a set: a GROUPING().
  struct Label {
    Column output;
    std::vector<int64_t> valueBySet;
  };

  std::vector<KeySubset> sets;
  std::vector<Key> keys;
  std::vector<Label> labels;
  std::vector<AggregateCall> calls;
};

PlanPtr planMultipleGrouping(MultipleGrouping grouping, PlanPtr input, Binding& binding);

}  // namespace rubato::binder
