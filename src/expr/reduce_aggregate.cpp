#include "expr/reduce_aggregate.h"

#include <algorithm>
#include <numeric>

#include "expr/evaluator.h"
#include "function/aggregate/group_values.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Each step of a group needs the one before it, so a lambda is computed for one row of every group at a time.
class Reduction final : public Accumulator {
 public:
  Reduction(const Type& state, const OpenLambda& input, const OpenLambda& combine)
      : states_(state),
        input_({&input.body, 1}, input.parameters),
        combine_({&combine.body, 1}, combine.parameters) {}

  void grow(uint32_t groups) override {
    states_.grow(groups);
    started_.resize(groups, 0);
    waiting_.resize(groups, kNoRow);
  }

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    PodVector<uint32_t> rows(groups.rows);
    std::iota(rows.begin(), rows.end(), 0);
    start(groups, rows.first(rows.size()), *arguments[1]);
    fold(groups, rows.first(rows.size()), arguments[0], input_);
  }

  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    MutableVectorPtr started = Vector::flat(Type::boolean(), count);
    std::copy_n(started_.data() + first, count, started->mutableValues<uint8_t>());
    return {finish(first, count), started};
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> states) override {
    PodVector<uint32_t> rows(groups.rows);
    const Rows present = rows.first(selectNonZero(states[1]->values<uint8_t>(), groups.rows, rows.data()));
    const PodVector<uint32_t> later = start(groups, present, *states[0]);
    fold(groups, later.first(later.size()), states[0], combine_);
  }

  VectorPtr finish(uint32_t first, uint32_t count) const override { return states_.get(first, count); }

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  // Gives each group without a state that of its first row. Returns the other rows.
  PodVector<uint32_t> start(const GroupIds& groups, Rows rows, const Vector& states) {
    PodVector<uint32_t> newGroups;
    PodVector<uint32_t> firstRows;
    PodVector<uint32_t> others;
    for (const uint32_t row : rows) {
      const bool started = std::exchange(started_[groups[row]], 1);
      (started ? others : firstRows).push_back(row);
      if (!started) newGroups.push_back(groups[row]);
    }
    states_.set(newGroups.first(newGroups.size()), states, firstRows.first(firstRows.size()));
    return others;
  }

  void fold(const GroupIds& groups, Rows rows, const VectorPtr& values, Evaluator& step) {
    PodVector<uint32_t> nextOfGroup(groups.rows);
    PodVector<uint32_t> active;
    for (size_t i = rows.size(); i-- > 0;) {
      const uint32_t row = rows[i];
      nextOfGroup[row] = std::exchange(waiting_[groups[row]], row);
      if (nextOfGroup[row] == kNoRow) active.push_back(groups[row]);
    }
    PodVector<uint32_t> due(active.size());
    PodVector<uint32_t> inTurn(active.size());
    std::iota(inTurn.begin(), inTurn.end(), 0);
    for (uint32_t count = active.size(); count > 0;) {
      for (uint32_t i = 0; i < count; ++i) {
        due[i] = waiting_[active[i]];
        waiting_[active[i]] = nextOfGroup[due[i]];
      }
      const Batch batch({states_.get(active.first(count)), take(values, due.first(count))}, count);
      states_.set(active.first(count), *step.evaluate(batch)[0], inTurn.first(count));
      const auto isDone = [&](uint32_t group) { return waiting_[group] == kNoRow; };
      count = std::remove_if(active.data(), active.data() + count, isDone) - active.data();
    }
  }

  GroupValues states_;
  PodVector<uint8_t> started_;
  // Each group's next row in the batch at hand.
  PodVector<uint32_t> waiting_;
  Evaluator input_;
  Evaluator combine_;
};

void refuseCaptures(const OpenLambda& lambda) {
  forEachColumn(*lambda.body, [&](const Column& column) {
    if (std::ranges::count(lambda.parameters, column) == 0) {
      fail(ErrorCode::kNotSupported, "A lambda of reduce_agg can use only its own parameters");
    }
  });
}

}  // namespace

AggregateFunctionPtr makeReduceAggregate(BoundSignature types, const OpenLambda& input,
                                         const OpenLambda& combine) {
  refuseCaptures(input);
  refuseCaptures(combine);
  const auto giving = [&](const OpenLambda& lambda) {
    return OpenLambda{lambda.parameters, makeCast(lambda.body, types.result)};
  };
  return std::make_shared<AggregateFunction>(AggregateFunction{
      // Calls with other lambdas must not pass for the same.
      .name = fmt::format("reduce_agg_{}", input.parameters[0].id),
      .parameterTypes = std::move(types.parameters),
      .resultType = types.result,
      .lambdas = {std::make_shared<Lambda>(closed(input, {})), std::make_shared<Lambda>(closed(combine, {}))},
      .makeAccumulator = [state = types.result, input = giving(input), combine = giving(combine)] {
        return std::make_unique<Reduction>(state, input, combine);
      }});
}

}  // namespace rubato
