// The window functions that tell a row's place in its partition.
#include "exec/window/window_column.h"

namespace rubato {
namespace {

template <typename ValueOf>
WindowColumn columnOf(const WindowCall& call, ValueOf valueOf) {
  return [&call, valueOf](size_t /*worker*/, uint32_t begin, uint32_t count) {
    MutableVectorPtr out = Vector::flat(call.output.type, count);
    auto* values = out->mutableValues<decltype(valueOf(begin))>();
    for (uint32_t i = 0; i < count; ++i) values[i] = valueOf(begin + i);
    return out;
  };
}

// The first buckets take one row more, if the rows do not divide evenly.
int64_t bucketOf(int64_t place, int64_t rows, int64_t buckets) {
  if (buckets < 1) fail(ErrorCode::kInvalidFunctionArgument, "Buckets must be at least 1");
  const int64_t size = rows / buckets;
  const int64_t larger = rows % buckets;
  return 1 + (place < larger * (size + 1) ? place / (size + 1) : (place - larger) / size);
}

WindowColumn ntileColumn(const RowMarks& partitions, VectorPtr buckets) {
  return [&partitions, buckets = std::move(buckets)](size_t /*worker*/, uint32_t begin, uint32_t count) {
    MutableVectorPtr out = Vector::flat(Type::bigint(), count);
    for (uint32_t i = 0, row = begin; i < count; ++i, ++row) {
      const uint32_t first = partitions.runBegin(row);
      const bool null = buckets->isNull(row);
      if (null) out->mutableNulls()[i] = 1;
      out->mutableValues<int64_t>()[i] =
          null ? 0 : bucketOf(row - first, partitions.runEnd(row) - first, buckets->at<int64_t>(row));
    }
    return out;
  };
}

}  // namespace

WindowColumn makeRankingColumn(const WindowCall& call, SortedWindowRows& rows) {
  const RowMarks& partitions = rows.partitions();
  if (call.function.kind == WindowKind::kNtile)
    return ntileColumn(partitions, rows.values(call.arguments[0]));
  if (call.function.kind == WindowKind::kRowNumber) {
    return columnOf(call, [&](uint32_t row) -> int64_t { return row - partitions.runBegin(row) + 1; });
  }
  const RowMarks& peers = rows.peers();
  switch (call.function.kind) {
    case WindowKind::kRank:
      return columnOf(
          call, [&](uint32_t row) -> int64_t { return peers.runBegin(row) - partitions.runBegin(row) + 1; });
    case WindowKind::kDenseRank:
      return columnOf(call, [&](uint32_t row) -> int64_t {
        return peers.before(row + 1) - peers.before(partitions.runBegin(row));
      });
    case WindowKind::kPercentRank:
      return columnOf(call, [&](uint32_t row) {
        const uint32_t first = partitions.runBegin(row);
        return static_cast<double>(peers.runBegin(row) - first) /
               std::max(partitions.runEnd(row) - first - 1, 1U);
      });
    case WindowKind::kCumeDist:
      return columnOf(call, [&](uint32_t row) {
        const uint32_t first = partitions.runBegin(row);
        return static_cast<double>(peers.runEnd(row) - first) / (partitions.runEnd(row) - first);
      });
    default:
      bug("not a ranking function");
  }
}

}  // namespace rubato
