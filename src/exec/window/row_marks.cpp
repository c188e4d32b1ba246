#include "exec/window/row_marks.h"

#include <numeric>

#include "exec/operator.h"

namespace rubato {

RowMarks::RowMarks(uint32_t rows, QueryContext& query, FunctionRef<void(uint32_t, uint32_t, uint8_t*)> mark)
    : before_(size_t{rows} + 1) {
  PodVector<uint8_t> flags(rows, 0);
  std::vector<uint32_t> firstMarks(rows / kBatchRows + 2);
  forEachStretch(query, rows, kBatchRows, [&](size_t /*worker*/, size_t begin, uint32_t count) {
    uint8_t* some = flags.data() + begin;
    mark(begin, count, some);
    firstMarks[begin / kBatchRows + 1] = std::accumulate(some, some + count, 0U);
  });
  std::partial_sum(firstMarks.begin(), firstMarks.end(), firstMarks.begin());
  const uint32_t marks = firstMarks.back();
  rows_.resize(size_t{marks} + 1)[marks] = rows;
  before_[rows] = marks;
  forEachStretch(query, rows, kBatchRows, [&](size_t /*worker*/, size_t begin, uint32_t count) {
    uint32_t next = firstMarks[begin / kBatchRows];
    const uint32_t end = firstMarks[begin / kBatchRows + 1];
    for (size_t row = begin; row < begin + count; ++row) {
      before_[row] = next;
      // A row without a mark is overwritten, which is cheaper than a branch on its flag.
      if (next < end) rows_[next] = row;
      next += flags[row];
    }
  });
}

}  // namespace rubato
