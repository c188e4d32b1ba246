// reduce: each call of the lambda takes one step for all the rows that still have an element.
#include "function/lambda/callable.h"
#include "function/nested/nested_vectors.h"
#include "function/registry.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// A state of strings keeps the one before it alive, so it is copied every so many steps.
constexpr uint32_t kStepsBetweenCopies = 16;

VectorPtr detached(const VectorPtr& states) {
  if (states->physical() != Physical::kString && !states->type().isNested()) return states;
  VectorBuilder copy(states->type());
  copy.append(*states);
  return copy.finish();
}

class Reduction {
 public:
  explicit Reduction(const LambdaCall& call)
      : call_(call),
        arrays_(*call.arguments[0]),
        positions_(call.rows),
        ends_(call.rows),
        finalStates_(call.arguments[1]->type()) {
    PodVector<uint32_t> rows(call.rows);
    for (uint32_t row = 0; row < call.rows; ++row) {
      const ElementRange range = arrays_[row];
      rows[active_] = row;
      positions_[active_] = range.offset;
      ends_[active_] = range.offset + range.size;
      active_ += !call.arguments[0]->isNull(row);
    }
    states_ = take(call.arguments[1], rows.first(active_));
    owners_ = rows.release();
  }

  VectorPtr run() && {
    for (uint32_t step = 1; retire(), active_ > 0; ++step) {
      states_ = call_.lambdas[0]->call({states_, take(arrays_.child(), positions_.first(active_))}, owners_,
                                       active_, call_.errors);
      if (step % kStepsBetweenCopies == 0) states_ = detached(states_);
      for (uint32_t& position : std::span(positions_.data(), active_)) ++position;
    }
    return output();
  }

 private:
  // Puts aside the rows without further elements, and drops those that have failed.
  void retire() {
    const uint32_t* owners = owners_->as<uint32_t>();
    if (!call_.errors.empty()) {
      for (uint32_t i = 0; i < active_; ++i) {
        if (call_.errors.at(owners[i])) positions_[i] = ends_[i];
      }
    }
    uint8_t* ended = ended_.resize(active_);
    std::transform(positions_.data(), positions_.data() + active_, ends_.data(), ended, std::equal_to<>());
    const uint32_t endedCount = selectNonZero(ended, active_, chosen_.resize(active_));
    if (endedCount == 0) return;
    finalStates_.append(*states_, chosen_.first(endedCount));
    const size_t before = finished_.size();
    gather(owners, sizeof(uint32_t), chosen_.first(endedCount),
           finished_.resize(before + endedCount) + before);

    active_ = selectZero(ended, active_, chosen_.data());
    const Rows kept = chosen_.first(active_);
    states_ = take(states_, kept);
    positions_ = numbersAt(positions_.data(), kept);
    ends_ = numbersAt(ends_.data(), kept);
    owners_ = numbersAt(owners, kept).release();
  }

  static PodVector<uint32_t> numbersAt(const uint32_t* numbers, Rows rows) {
    PodVector<uint32_t> chosen(rows.size());
    gather(numbers, sizeof(uint32_t), rows, chosen.data());
    return chosen;
  }

  VectorPtr output() {
    const auto count = static_cast<uint32_t>(finished_.size());
    PodVector<Pick> picks(call_.rows, {Pick::kNull, 0});
    for (uint32_t i = 0; i < count; ++i) picks[finished_[i]] = {0, i};
    const VectorPtr results =
        call_.lambdas[1]->call({finalStates_.finish()}, finished_.release(), count, call_.errors);
    return gatherPicks(call_.resultType, {&results, 1}, picks.first(call_.rows));
  }

  const LambdaCall& call_;
  RangeReader arrays_;

  // The rows still at work, with their states and the elements that remain.
  uint32_t active_ = 0;
  BufferPtr owners_;
  VectorPtr states_;
  PodVector<uint32_t> positions_;
  PodVector<uint32_t> ends_;

  PodVector<uint32_t> finished_;
  VectorBuilder finalStates_;

  PodVector<uint8_t> ended_;
  PodVector<uint32_t> chosen_;
};

VectorPtr reduce(const LambdaCall& call) { return Reduction(call).run(); }

}  // namespace

void registerReduce(FunctionRegistry& registry) {
  registry.scalar("reduce",
                  {"Folds the elements into a state with the first lambda, and gives the second's result for "
                   "the last state.",
                   "reduce(ARRAY[5, 20], 0, (sum, x) -> sum + x, sum -> sum * 2)", "50"},
                  {{"(array(T), S, function(S,T,S), function(S,R)) -> R", withLambdas<reduce>}});
}

}  // namespace rubato
