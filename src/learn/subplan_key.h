#pragma once

#include <vector>

#include "learn/history.h"
#include "plan/canonical/expr_hasher.h"

namespace rubato {

// What decides how many rows a subplan has, as a sum of terms: one for each table, conjunct and class of
// equal columns, and one for each outer or semi join. A sum has no order, so a join has the same key however
// it was ordered, and whichever of its parts have run. Unlike a fingerprint it leaves out the columns, and
// does not tell two equal inputs of a self-join apart: a wrong match costs only a wrong estimate.
struct SubplanKey {
  static constexpr int32_t kNoClass = -1;

  struct KeyColumn {
    ColumnId id = 0;
    PlanHash hash;
    int32_t equalClass = kNoClass;
  };

  struct RuntimeFilter {
    // The stage whose keys it holds.
    uint32_t stage = 0;
    PlanHash term;
  };

  // All terms but the classes'.
  PlanHash terms;
  // For each class, the sum of its columns' hashes; zero once it was merged into another.
  std::vector<PlanHash> classes;
  std::vector<KeyColumn> columns;
  // Whether the columns are marked with the input of a join that they come from.
  bool joined = false;

  // Those that come from outside it. One from a stage that it joins with drops only what that join drops.
  std::vector<RuntimeFilter> filters;
  // The stages that it reads, at any remove.
  std::vector<uint32_t> stages;
  // What those stages took.
  double seconds = 0;

  // Its largest table, under which it is filed. Null if it reads none.
  const TableEra* largest = nullptr;
  // False if it reads rows that have no lasting name.
  bool lasting = true;
  // Whether it reads a table of which nothing has been seen.
  bool unseen = false;

  // Without the runtime filters, and with them.
  PlanHash plain() const;
  PlanHash filtered() const;

  // Null if there is no such column.
  const KeyColumn* find(ColumnId id) const;
  PlanHash hashOf(ColumnId id) const;

  void equate(ColumnId a, ColumnId b);
  // Readies it as an input of a join.
  void markColumns();
  // Takes over all but the terms, classes and columns of another input.
  void inherit(const SubplanKey& input);
  // Takes over its columns and classes too, as an inner join does.
  void include(const SubplanKey& input);
};

PlanHash classTerm(PlanHash memberSum);
// Whether a subplan with both tables is filed under the first, rather than the second, which may be null.
bool isLarger(const TableEra& table, const TableEra* other);

// The term of a join that is not inner. `columns` has those of both sides.
PlanHash attachmentTerm(JoinKind kind, const Join& join, PlanHash attached, const SubplanKey& columns);

}  // namespace rubato
