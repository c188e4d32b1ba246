#include "exec/operator.h"

#include "vector/vector_ops.h"

namespace rubato {

void forEachStretch(QueryContext& query, size_t rows, uint32_t stretch,
                    FunctionRef<void(size_t, size_t, uint32_t)> task) {
  query.parallelFor((rows + stretch - 1) / stretch, [&](size_t worker, size_t index) {
    const size_t begin = index * stretch;
    task(worker, begin, std::min<size_t>(stretch, rows - begin));
  });
}

void pushInParallel(QueryContext& query, size_t rows, BatchOperator& next,
                    FunctionRef<Batch(uint32_t, uint32_t)> cut) {
  // Few rows may still be much work, as on one side of a cross join, so every worker gets some.
  constexpr size_t kSmallestStretch = 512;
  const uint32_t stretch = std::clamp<size_t>(rows / (4 * query.workers()), kSmallestStretch, 8 * kBatchRows);
  forEachStretch(query, rows, stretch, [&](size_t worker, size_t begin, uint32_t count) {
    for (uint32_t done = 0; done < count && next.demand() != Demand::kNoMoreRows; done += kBatchRows) {
      Batch batch = cut(begin + done, std::min(kBatchRows, count - done));
      if (batch.rows() > 0) next.push(worker, std::move(batch));
    }
  });
}

Batch sliceBatch(const Batch& batch, uint32_t begin, uint32_t count) {
  std::vector<VectorPtr> columns = batch.load();
  for (VectorPtr& column : columns) column = slice(column, begin, count);
  return {std::move(columns), count};
}

}  // namespace rubato
