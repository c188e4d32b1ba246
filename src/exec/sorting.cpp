#include "exec/sorting.h"

#include "exec/collector.h"
#include "exec/sort_rows.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

class SortOrder {
 public:
  SortOrder(std::span<const SortKey> keys, const Layout& layout) : keys_(keys.begin(), keys.end()) {
    for (const SortKey& key : keys) positions_.push_back(positionOf(key.column.id, layout.columns()));
  }

  SortColumn column(const Batch& batch, size_t key) const {
    return {batch.column(positions_[key]), keys_[key].descending, keys_[key].nullsFirst};
  }

  std::vector<SortColumn> columns(const Batch& batch) const {
    std::vector<SortColumn> columns;
    columns.reserve(keys_.size());
    for (size_t key = 0; key < keys_.size(); ++key) columns.push_back(column(batch, key));
    return columns;
  }

 private:
  std::vector<SortKey> keys_;
  std::vector<size_t> positions_;
};

// Fetching rows in sorted order is slow, and needless for those under an OFFSET and for mere sort keys.
class SortedRows final : public VectorLoader {
 public:
  SortedRows(VectorPtr column, Rows order) : column_(std::move(column)), order_(order) {}

  VectorPtr load(const uint32_t* rows, uint32_t count) override {
    if (!rows) return take(column_, order_);
    PodVector<uint32_t> wanted(count);
    gather(order_.data(), sizeof(uint32_t), {rows, count}, wanted.data());
    return take(column_, wanted.first(count));
  }

 private:
  VectorPtr column_;
  Rows order_;
};

class Sorting : public BatchOperator {
 public:
  Sorting(std::span<const SortKey> keys, uint64_t limit, const Layout& input, QueryContext& query,
          BatchOperator& next)
      : order_(keys, input), limit_(limit), query_(query), next_(next), collector_(input, query) {}

  void push(size_t worker, Batch batch) override { collector_.push(worker, std::move(batch)); }

  void finish() override {
    const Batch all = collector_.take();
    const std::vector<SortColumn> columns = order_.columns(all);
    const PodVector<uint32_t> sorted = sortRowsInParallel(columns, all.rows(), query_);
    const Rows wanted = sorted.first(std::min<uint64_t>(limit_, all.rows()));
    for (size_t begin = 0; begin < wanted.size() && next_.demand() != Demand::kNoMoreRows;
         begin += kBatchRows) {
      query_.checkCancelled();
      const Rows rows = wanted.subspan(begin, std::min<size_t>(kBatchRows, wanted.size() - begin));
      Batch batch({}, rows.size());
      for (const VectorPtr& column : all.load()) {
        batch.addColumn(
            Vector::lazy(column->type(), std::make_shared<SortedRows>(column, rows), rows.size()));
      }
      next_.push(0, std::move(batch));
    }
  }

 protected:
  const SortOrder& order() const { return order_; }

 private:
  SortOrder order_;
  uint64_t limit_;
  QueryContext& query_;
  BatchOperator& next_;
  Collector collector_;
};

// One worker's candidates for the first rows. Once it has enough, a row that sorts after all of them
// is dropped by its first key alone, before its other columns are read.
class TopRows {
 public:
  TopRows(const SortOrder& order, uint32_t limit, const Layout& layout, const QueryContext& query)
      : order_(order), limit_(limit), query_(query) {
    for (const Column& column : layout.columns()) columns_.emplace_back(column.type);
  }

  void add(Batch batch) {
    PodVector<uint64_t> words(batch.rows());
    order_.column(batch, 0).firstWords(0, batch.rows(), words.data());
    PodVector<uint32_t> rows(batch.rows());
    uint32_t kept = 0;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      rows[kept] = row;
      kept += words[row] <= threshold_;
    }
    if (kept == 0) return;
    batch.keep(rows.first(kept));
    append(batch);
    if (columns_[0].size() < 2 * limit_ + kBatchRows / 4) return;
    const Batch best = take();
    threshold_ = order_.column(best, 0).word(best.rows() - 1, 0);
    append(best);
  }

  Batch take() {
    Batch all({}, columns_[0].size());
    for (VectorBuilder& column : columns_) all.addColumn(column.finish());
    const PodVector<uint32_t> sorted = sortRows(order_.columns(all), all.rows(), limit_, query_);
    return all.take(sorted.first(sorted.size()));
  }

 private:
  void append(const Batch& batch) {
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].append(*batch.column(i));
  }

  const SortOrder& order_;
  uint32_t limit_;
  const QueryContext& query_;
  std::vector<VectorBuilder> columns_;
  uint64_t threshold_ = UINT64_MAX;
};

class TopSorting final : public Sorting {
 public:
  TopSorting(std::span<const SortKey> keys, uint32_t limit, const Layout& input, QueryContext& query,
             BatchOperator& next)
      : Sorting(keys, limit, input, query, next), candidates_(query, [this, limit, input, &query] {
          return std::make_unique<TopRows>(order(), limit, input, query);
        }) {}

  void push(size_t worker, Batch batch) override { candidates_[worker].add(std::move(batch)); }

  void finish() override {
    for (const auto& candidates : candidates_.release()) Sorting::push(0, candidates->take());
    Sorting::finish();
  }

 private:
  PerWorker<TopRows> candidates_;
};

}  // namespace

OperatorPtr makeSorting(const Sort& sort, const Layout& input, QueryContext& query, BatchOperator& next) {
  constexpr int64_t kMostTopRows = 1 << 20;
  if (sort.limit > 0 && sort.limit <= kMostTopRows && !sort.keys.empty()) {
    return std::make_unique<TopSorting>(sort.keys, *sort.limit, input, query, next);
  }
  return std::make_unique<Sorting>(sort.keys, sort.limit.value_or(INT64_MAX), input, query, next);
}

}  // namespace rubato
