#pragma once

#include <map>

#include "advice/layout/read_costs.h"

namespace rubato::advice {

// Places in a sampled column's sort order, from `begin` up to `end`. It is empty for values that the sample
// lacks, and then lies where they would.
struct RankRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// A domain in terms of ranks.
struct RankSet {
  std::vector<RankRange> ranges;
  bool hasNull = false;
  // The domain's values, if it has no ranges.
  std::vector<Value> points;
};

// A column of the sample with its order, so that bounds and domains compare as integers.
class RankedColumn {
 public:
  RankedColumn(const VectorPtr& values, double tableRows, QueryContext& query);

  // The first place of the row's value in sort order.
  uint32_t rankOf(uint32_t row) const { return ranks_[row]; }
  // NULL has this rank, which is above all others.
  uint32_t nullRank() const { return nullRank_; }
  // In the whole table, NULL included.
  double distinctValues() const { return distinctValues_; }
  RankSet ranksOf(const Domain& domain) const;

 private:
  VectorPtr values_;
  PodVector<uint32_t> order_;
  std::vector<uint32_t> ranks_;
  uint32_t nullRank_ = 0;
  double distinctValues_ = 0;
};

// Random rows of evenly spread zones of a table, in the order in which they are stored.
struct TableSample {
  // What came from one zone.
  struct Piece {
    uint32_t end;
    // Counts the row groups or stripes that were read.
    uint32_t group;
  };

  uint32_t rows = 0;
  // By their index in the table. Those that order the rows or are compared have ranks too.
  std::map<size_t, VectorPtr> columns;
  std::map<size_t, RankedColumn> ranked;
  std::vector<Piece> pieces;
  // All rows of the zones that were read, of their groups, and of the table.
  double zonesRows = 0;
  double groupsRows = 0;
  double tableRows = 0;
};

// Without ranks. The same table gives the same sample.
TableSample sampleTable(const FileTable& table, const StoredFiles& files, std::span<const size_t> columns,
                        QueryContext& query);

}  // namespace rubato::advice
