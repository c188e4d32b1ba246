#include "vector/value_rows.h"

#include "vector/vector_builder.h"

namespace rubato {

std::vector<Batch> batchesOf(std::span<const Type> types, const ValueRows& rows) {
  std::vector<Batch> batches;
  for (size_t first = 0; first < rows.size(); first += kBatchRows) {
    const auto part = std::span(rows).subspan(first, std::min<size_t>(kBatchRows, rows.size() - first));
    Batch batch({}, part.size());
    for (size_t column = 0; column < types.size(); ++column) {
      VectorBuilder builder(types[column]);
      for (const std::vector<Value>& row : part) builder.append(row[column]);
      batch.addColumn(builder.finish());
    }
    batches.push_back(std::move(batch));
  }
  return batches;
}

}  // namespace rubato
