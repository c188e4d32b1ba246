#pragma once

#include <array>
#include <optional>

#include "function/aggregate_function.h"

namespace rubato {

// The accumulator of an aggregate whose state is a few 64-bit numbers. A State starts as zeros, and has
//   using Input = ...;                  the C++ type of the arguments
//   void add(Input) or (Input, Input);
//   void merge(const State& other);     called only if both have rows
//   count                               nonzero once it has rows
// `Finish` gives the result of a state with rows.
template <typename State, typename Result>
class FixedStates : public Accumulator {
 public:
  using Finish = std::optional<Result> (*)(const State&);

  FixedStates(std::span<const Type> /*parameters*/, Type result, Finish finish)
      : result_(std::move(result)), finish_(finish) {}

  void grow(uint32_t groups) override { states_.resize(groups, State{}); }

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    const auto* first = arguments.front()->values<typename State::Input>();
    const auto* last = arguments.back()->values<typename State::Input>();
    const auto addRow = [&](State& state, uint32_t row) {
      if constexpr (requires { state.add(*first); }) {
        state.add(first[row]);
      } else {
        state.add(first[row], last[row]);
      }
    };
    uint32_t row = 0;
    // Each update waits for the one before it, so a long run of one group goes to several states in turn.
    if (!groups.ids && groups.rows >= kLongRun) {
      std::array<State, 4> lanes{};
      for (; row + lanes.size() <= groups.rows; row += lanes.size()) {
        for (uint32_t lane = 0; lane < lanes.size(); ++lane) addRow(lanes[lane], row + lane);
      }
      for (const State& lane : lanes) mergeInto(states_[0], lane);
    }
    State* states = states_.data();
    for (; row < groups.rows; ++row) addRow(states[groups[row]], row);
  }

  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    std::vector<VectorPtr> saved;
    for (size_t word = 0; word < kWords; ++word) {
      MutableVectorPtr column = Vector::flat(Type::bigint(), count);
      for (uint32_t i = 0; i < count; ++i) {
        column->mutableValues<int64_t>()[i] = __builtin_bit_cast(Words, states_[first + i])[word];
      }
      saved.push_back(std::move(column));
    }
    return saved;
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> saved) override {
    for (uint32_t row = 0; row < groups.rows; ++row) {
      Words words;
      for (size_t word = 0; word < kWords; ++word) words[word] = saved[word]->values<int64_t>()[row];
      mergeInto(states_[groups[row]], __builtin_bit_cast(State, words));
    }
  }

  VectorPtr finish(uint32_t first, uint32_t count) const override {
    MutableVectorPtr out = Vector::flat(result_, count);
    for (uint32_t i = 0; i < count; ++i) {
      const State& state = states_[first + i];
      std::optional<Result> value = state.count != 0 ? finish_(state) : std::nullopt;
      if constexpr (std::is_same_v<Result, double>) {
        if (value && result_.is(TypeKind::kReal)) value = static_cast<float>(*value);
      }
      out->mutableValues<Result>()[i] = value.value_or(Result{});
      if (!value) out->mutableNulls()[i] = 1;
    }
    return out;
  }

 private:
  static constexpr uint32_t kLongRun = 256;
  static constexpr size_t kWords = sizeof(State) / sizeof(int64_t);
  using Words = std::array<int64_t, kWords>;

  static void mergeInto(State& state, const State& other) {
    if (state.count == 0) {
      state = other;
    } else if (other.count != 0) {
      state.merge(other);
    }
  }

  Type result_;
  Finish finish_;
  PodVector<State> states_;
};

}  // namespace rubato
