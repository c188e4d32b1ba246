#include "expr/conjunct_filter.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "expr/filter_step.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

int64_t nowNanos() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A column on its way through the steps. Its rows are picked only when they are asked for, so a column
// that nobody asks for again is never compacted, and a lazy one decodes only the rows left by then.
struct PendingColumn {
  VectorPtr vector;
  // The vector's rows that are left; null if all.
  BufferPtr rows;

  // Lazy if it was.
  const VectorPtr& remaining(uint32_t count) {
    if (!rows) return vector;
    const Rows kept(rows->as<uint32_t>(), count);
    if (!vector->isLazy()) {
      vector = take(vector, kept);
    } else if (!vector->buffer()) {
      vector = Vector::lazy(vector->type(), vector->loader(), count, rows);
    } else {
      Batch batch({vector}, vector->size());
      batch.keep(kept);
      vector = batch.unloaded(0);
    }
    rows = nullptr;
    return vector;
  }

  const VectorPtr& loaded(uint32_t count) {
    if (remaining(count)->isLazy()) vector = Batch({vector}, count).column(0);
    return vector;
  }
};

}  // namespace

class ConjunctFilter::State {
 public:
  State(std::span<const ExprPtr> conjuncts, std::span<const Column> layout, std::vector<size_t> outputs)
      : steps_(planFilterSteps(conjuncts, layout)),
        outputs_(std::move(outputs)),
        outputUses_(layout.size()),
        columns_(layout.size()) {
    for (const size_t position : outputs_) ++outputUses_[position];
    findLastUses();
  }

  Batch apply(Batch&& batch) {
    run(batch, false);
    std::vector<VectorPtr> vectors;
    vectors.reserve(outputs_.size());
    for (const size_t position : outputs_) {
      PendingColumn& column = columns_[position];
      vectors.push_back(outputUses_[position] > 1 ? column.loaded(count_) : column.remaining(count_));
    }
    for (PendingColumn& column : columns_) column = {};
    return {std::move(vectors), count_};
  }

  Rows select(Batch&& batch) {
    run(batch, true);
    for (PendingColumn& column : columns_) column = {};
    if (!selected_) {
      selected_ = makeBuffer(count_ * sizeof(uint32_t));
      std::iota(selected_->as<uint32_t>(), selected_->as<uint32_t>() + count_, 0);
    }
    return {selected_->as<uint32_t>(), count_};
  }

  void setProven(const std::vector<bool>& proven) {
    for (FilterStep& step : steps_) {
      step.proven = std::all_of(step.conjuncts.begin(), step.conjuncts.end(),
                                [&](size_t conjunct) { return proven[conjunct]; });
    }
  }

 private:
  void run(const Batch& batch, bool wantsRowNumbers) {
    wantsRowNumbers_ = wantsRowNumbers;
    count_ = batch.rows();
    selected_ = nullptr;
    errors_.clear();
    for (size_t position = 0; position < columns_.size(); ++position) {
      columns_[position] = {batch.unloaded(position)};
    }
    const bool timed = steps_.size() > 1;
    int64_t started = timed ? nowNanos() : 0;
    for (size_t index = 0; index < steps_.size() && count_ > 0; ++index) {
      FilterStep& step = steps_[index];
      if (step.proven || step.record.rests(count_)) continue;
      const uint32_t before = count_;
      runStep(index);
      const int64_t ended = timed ? nowNanos() : 0;
      step.record.add(batch.rows(), before, count_, ended - std::exchange(started, ended));
    }
    errors_.throwFirst();
    reorder();
  }

  void runStep(size_t index) {
    FilterStep& step = steps_[index];
    std::vector<VectorPtr> inputs;
    inputs.reserve(step.positions.size());
    for (const size_t position : step.positions) inputs.push_back(columns_[position].loaded(count_));
    const BufferPtr passed = makeBuffer(count_ * sizeof(uint32_t));
    RowErrors raised;
    const uint32_t count =
        step.test->select(Batch(std::move(inputs), count_), passed->as<uint32_t>(), raised);
    for (uint32_t row = 0; row < raised.end(); ++row) {
      if (raised.at(row)) errors_.add(row, raised.at(row));
    }
    if (count < count_) keep(passed, count, index);
  }

  void keep(const BufferPtr& passed, uint32_t count, size_t stepsDone) {
    count_ = count;
    const Rows kept(passed->as<uint32_t>(), count);
    // Columns that were last picked at the same step share their rows.
    std::vector<std::pair<BufferPtr, BufferPtr>> done;
    const auto narrow = [&](const BufferPtr& rows) {
      if (!rows) return passed;
      for (const auto& [from, to] : done) {
        if (from == rows) return to;
      }
      BufferPtr left = makeBuffer(kept.size_bytes());
      gather(rows->as<void>(), sizeof(uint32_t), kept, left->as<void>());
      return done.emplace_back(rows, std::move(left)).second;
    };
    for (size_t position = 0; position < columns_.size(); ++position) {
      PendingColumn& column = columns_[position];
      const bool wanted = lastUse_[position] > stepsDone || (!wantsRowNumbers_ && outputUses_[position] > 0);
      column = wanted ? PendingColumn{std::move(column.vector), narrow(column.rows)} : PendingColumn{};
    }
    if (wantsRowNumbers_) selected_ = narrow(selected_);
    if (!errors_.empty()) keepErrors(kept);
  }

  void keepErrors(Rows kept) {
    const RowErrors before = std::exchange(errors_, {});
    for (uint32_t i = 0; i < kept.size(); ++i) {
      if (before.at(kept[i])) errors_.add(i, before.at(kept[i]));
    }
  }

  void reorder() {
    const auto cheaper = [](const FilterStep& a, const FilterStep& b) {
      return a.record.nanosPerDroppedRow() < b.record.nanosPerDroppedRow();
    };
    if (std::is_sorted(steps_.begin(), steps_.end(), cheaper)) return;
    std::stable_sort(steps_.begin(), steps_.end(), cheaper);
    findLastUses();
  }

  void findLastUses() {
    lastUse_.assign(columns_.size(), 0);
    for (size_t index = 0; index < steps_.size(); ++index) {
      for (const size_t position : steps_[index].positions) lastUse_[position] = index;
    }
  }

  std::vector<FilterStep> steps_;
  std::vector<size_t> outputs_;
  // For each column: how many outputs it is, and the last step that reads it.
  std::vector<uint32_t> outputUses_;
  std::vector<size_t> lastUse_;

  // The batch at hand. Errors are by position among the rows left.
  std::vector<PendingColumn> columns_;
  uint32_t count_ = 0;
  bool wantsRowNumbers_ = false;
  BufferPtr selected_;
  RowErrors errors_;
};

ConjunctFilter::ConjunctFilter(std::span<const ExprPtr> conjuncts, std::span<const Column> layout,
                               std::vector<size_t> outputs)
    : state_(std::make_unique<State>(conjuncts, layout, std::move(outputs))) {}

ConjunctFilter::ConjunctFilter(ConjunctFilter&&) noexcept = default;
ConjunctFilter& ConjunctFilter::operator=(ConjunctFilter&&) noexcept = default;
ConjunctFilter::~ConjunctFilter() = default;

Batch ConjunctFilter::apply(Batch batch) { return state_->apply(std::move(batch)); }

Rows ConjunctFilter::select(Batch batch) { return state_->select(std::move(batch)); }

void ConjunctFilter::setProven(const std::vector<bool>& proven) { state_->setProven(proven); }

}  // namespace rubato
