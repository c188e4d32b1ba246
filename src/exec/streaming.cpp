#include "exec/streaming.h"

#include <numeric>

#include "expr/conjunct_filter.h"
#include "expr/evaluator.h"
#include "plan/barrier.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

class Filtering final : public StreamingOperator {
 public:
  Filtering(const ExprPtr& predicate, const Layout& input, const Layout& output, QueryContext& query,
            BatchOperator& next)
      : StreamingOperator(next), filters_(query, [=] {
          return std::make_unique<ConjunctFilter>(conjunctsOf(predicate), input.columns(),
                                                  positionsOf(output.columns(), input.columns()));
        }) {}

  void push(size_t worker, Batch batch) override { pass(worker, filters_[worker].apply(std::move(batch))); }

 private:
  PerWorker<ConjunctFilter> filters_;
};

// One list of expressions. Columns that only pass through stay lazy.
class Projector {
 public:
  Projector(std::span<const ExprPtr> expressions, const Layout& input)
      : evaluator_(split(expressions, input), input.columns()) {}

  Batch apply(const Batch& batch) {
    const std::vector<VectorPtr> computed = evaluator_.evaluate(batch);
    for (const size_t index : repeated_) batch.column(index);
    std::vector<VectorPtr> columns;
    columns.reserve(sources_.size());
    size_t nextComputed = 0;
    for (const size_t source : sources_) {
      columns.push_back(source == kComputed ? computed[nextComputed++] : batch.unloaded(source));
    }
    return {std::move(columns), batch.rows()};
  }

 private:
  static constexpr size_t kComputed = SIZE_MAX;

  // Fills the members before the evaluator, and returns the expressions that are left to it.
  std::vector<ExprPtr> split(std::span<const ExprPtr> expressions, const Layout& input) {
    std::vector<ExprPtr> computed;
    std::vector<bool> used(input.size());
    for (const ExprPtr& expr : expressions) {
      if (!expr->is(ExprKind::kColumn)) {
        sources_.push_back(kComputed);
        computed.push_back(expr);
        continue;
      }
      const size_t source = sources_.emplace_back(positionOf(expr->column, input.columns()));
      if (used[source]) repeated_.push_back(source);
      used[source] = true;
    }
    return computed;
  }

  std::vector<size_t> sources_;
  std::vector<size_t> repeated_;
  Evaluator evaluator_;
};

class Projection final : public StreamingOperator {
 public:
  Projection(std::vector<std::vector<ExprPtr>> projections, const Layout& input, QueryContext& query,
             BatchOperator& next)
      : StreamingOperator(next), projectors_(query, [projections = std::move(projections), input] {
          auto projectors = std::make_unique<std::vector<Projector>>();
          for (const std::vector<ExprPtr>& expressions : projections)
            projectors->emplace_back(expressions, input);
          return projectors;
        }) {}

  void push(size_t worker, Batch batch) override {
    std::vector<Projector>& projectors = projectors_[worker];
    if (projectors.size() > 1) batch.load();
    for (Projector& projector : projectors) pass(worker, projector.apply(batch));
  }

 private:
  PerWorker<std::vector<Projector>> projectors_;
};

class Limiting final : public StreamingOperator {
 public:
  Limiting(const Limit& limit, BatchOperator& next)
      : StreamingOperator(next),
        begin_(limit.offset),
        end_(limit.count ? begin_ + static_cast<uint64_t>(*limit.count) : kNoEnd) {}

  void push(size_t worker, Batch batch) override {
    const uint64_t first = seen_.fetch_add(batch.rows());
    const uint64_t from = std::max(first, begin_);
    const uint64_t to = std::min(first + batch.rows(), end_);
    if (from >= to) return;
    PodVector<uint32_t> rows(to - from);
    std::iota(rows.begin(), rows.end(), from - first);
    batch.keep(rows.first(rows.size()));
    pass(worker, std::move(batch));
  }

  Demand demand() const override {
    if (seen_ >= end_) return Demand::kNoMoreRows;
    return std::max(next().demand(), end_ == kNoEnd ? Demand::kAllRows : Demand::kSomeRows);
  }

 private:
  static constexpr uint64_t kNoEnd = UINT64_MAX;

  uint64_t begin_;
  uint64_t end_;
  std::atomic<uint64_t> seen_ = 0;
};

// Expressions are computed on whole dictionaries and on all elements of a nested vector, so what passes a
// barrier is copied into vectors that hold nothing else.
class Isolating final : public StreamingOperator {
 public:
  using StreamingOperator::StreamingOperator;

  void push(size_t worker, Batch batch) override {
    for (size_t i = 0; i < batch.width(); ++i) {
      VectorBuilder copy(batch.column(i)->type());
      copy.append(*batch.column(i));
      batch.setColumn(i, copy.finish());
    }
    pass(worker, std::move(batch));
  }
};

class Selection final : public StreamingOperator {
 public:
  Selection(std::vector<size_t> columns, BatchOperator& next)
      : StreamingOperator(next), columns_(std::move(columns)) {}

  void push(size_t worker, Batch batch) override { pass(worker, batch.select(columns_)); }

 private:
  std::vector<size_t> columns_;
};

}  // namespace

OperatorPtr makeFilter(const ExprPtr& predicate, const Layout& input, const Layout& output,
                       QueryContext& query, BatchOperator& next) {
  return std::make_unique<Filtering>(predicate, input, output, query, next);
}

OperatorPtr makeProjection(std::vector<std::vector<ExprPtr>> projections, const Layout& input,
                           QueryContext& query, BatchOperator& next) {
  return std::make_unique<Projection>(std::move(projections), input, query, next);
}

OperatorPtr makeLimit(const Limit& limit, BatchOperator& next) {
  if (isBarrier(limit)) return std::make_unique<Isolating>(next);
  return std::make_unique<Limiting>(limit, next);
}

OperatorPtr makeSelection(std::vector<size_t> columns, BatchOperator& next) {
  return std::make_unique<Selection>(std::move(columns), next);
}

}  // namespace rubato
