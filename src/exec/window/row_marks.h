#pragma once

#include "base/buffer.h"
#include "base/query_context.h"

namespace rubato {

// Some of the rows, with quick ways from a row to its count of marks and back. Where the marks are the
// first rows of runs, such as partitions, it tells each row's run.
class RowMarks {
 public:
  // `mark(begin, count, flags)` sets the flags of the marked rows, which start as 0, to 1.
  RowMarks(uint32_t rows, QueryContext& query, FunctionRef<void(uint32_t, uint32_t, uint8_t*)> mark);

  // How many marked rows are before a row, which may be one past the last.
  uint32_t before(uint32_t row) const { return before_[row]; }
  // The row of a mark. One past the last mark is one past the last row.
  uint32_t rowOf(uint32_t mark) const { return rows_[mark]; }
  bool isMarked(uint32_t row) const { return before_[row + 1] != before_[row]; }

  uint32_t runOf(uint32_t row) const { return before_[row + 1] - 1; }
  uint32_t runBegin(uint32_t row) const { return rows_[runOf(row)]; }
  uint32_t runEnd(uint32_t row) const { return rows_[runOf(row) + 1]; }

 private:
  PodVector<uint32_t> before_;
  PodVector<uint32_t> rows_;
};

}  // namespace rubato
