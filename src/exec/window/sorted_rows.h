#pragma once

#include <map>
#include <optional>

#include "exec/window/row_marks.h"
#include "plan/plan.h"
#include "vector/batch.h"

namespace rubato {

// The input of a Window, in the order of its partitions and sort keys. A row's number is its place in that
// order. What is worked out on first use must be asked for outside parallel tasks.
class SortedWindowRows {
 public:
  // The ids of the window's columns are positions in `input`, and its expressions are columns or literals.
  SortedWindowRows(const Window& window, Batch input, QueryContext& query);

  const Window& window() const { return window_; }
  QueryContext& query() const { return query_; }
  uint32_t size() const { return input_.rows(); }

  // Where the rows are in the input.
  Rows inputRows() const { return order_.first(size()); }
  // For all rows, in the input's order.
  VectorPtr inputValues(const ExprPtr& operand) const;
  // For some rows of a column of the input.
  VectorPtr values(size_t column, uint32_t begin, uint32_t count) const;
  // For all rows: flat or constant. Made on first use.
  VectorPtr values(const ExprPtr& operand);

  const RowMarks& partitions() const { return partitions_; }
  // The runs of rows that tie on all keys. Made on first use.
  const RowMarks& peers();

 private:
  void markChanges(const Column& key, uint32_t begin, uint32_t count, uint8_t* flags) const;
  RowMarks findPartitions() const;
  VectorPtr gatherSorted(const VectorPtr& column) const;

  const Window& window_;
  Batch input_;
  QueryContext& query_;
  PodVector<uint32_t> order_;
  RowMarks partitions_;
  std::optional<RowMarks> peers_;
  std::map<ColumnId, VectorPtr> sorted_;
};

}  // namespace rubato
