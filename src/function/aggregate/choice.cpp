// The aggregates that choose one of their values: min, max and any_value.
#include <cmath>

#include "function/aggregate/accumulators.h"
#include "vector/string_arena.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// As in Trino, NaN is chosen only if there is nothing else.
template <AggregateKind kKind, typename T>
bool replaces(const T& value, const T& chosen) {
  if constexpr (kKind == AggregateKind::kAnyValue) return false;
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(chosen)) return true;
  }
  return kKind == AggregateKind::kMin ? value < chosen : chosen < value;
}

template <typename T>
class Choice final : public Accumulator {
 public:
  Choice(AggregateKind kind, Type type) : kind_(kind), type_(std::move(type)) {}

  void grow(uint32_t groups) override {
    chosen_.resize(groups, T{});
    empty_.resize(groups, 1);
  }

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    const T* values = arguments[0]->values<T>();
    if constexpr (std::is_same_v<T, int64_t>) {
      if (!groups.ids && groups.rows > 0) {
        const IntegerRange range = rangeOf(values, groups.rows);
        return choose({.rows = 1}, kind_ == AggregateKind::kMin ? &range.min : &range.max, nullptr);
      }
    }
    choose(groups, values, nullptr);
  }

  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    return {finish(first, count)};
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> states) override {
    choose(groups, states[0]->values<T>(), states[0]->nulls());
  }

  VectorPtr finish(uint32_t first, uint32_t count) const override {
    MutableVectorPtr out = stateVector(type_, chosen_, first, count);
    if (std::memchr(empty_.data() + first, 1, count)) {
      std::copy_n(empty_.data() + first, count, out->mutableNulls());
    }
    out->retain(strings_);
    return out;
  }

 private:
  void choose(const GroupIds& groups, const T* values, const uint8_t* nulls) {
    if (kind_ == AggregateKind::kMin) {
      chooseAs<AggregateKind::kMin>(groups, values, nulls);
    } else if (kind_ == AggregateKind::kMax) {
      chooseAs<AggregateKind::kMax>(groups, values, nulls);
    } else {
      chooseAs<AggregateKind::kAnyValue>(groups, values, nulls);
    }
    if constexpr (std::is_same_v<T, StringView>) dropReplacedStrings();
  }

  template <AggregateKind kKind>
  void chooseAs(GroupIds groups, const T* values, const uint8_t* nulls) {
    T* chosen = chosen_.data();
    uint8_t* empty = empty_.data();
    for (uint32_t row = 0; row < groups.rows; ++row) {
      if (nulls && nulls[row]) continue;
      const uint32_t group = groups[row];
      const bool better = empty[group] | replaces<kKind>(values[row], chosen[group]);
      empty[group] = 0;
      if constexpr (std::is_same_v<T, StringView>) {
        if (!better) continue;
        replacedBytes_ += chosen[group].size();
        copiedBytes_ += values[row].size();
        chosen[group] = strings_->add(values[row]);
      } else {
        chosen[group] = better ? values[row] : chosen[group];
      }
    }
  }

  // Without this, max over ascending strings would keep them all.
  void dropReplacedStrings() {
    constexpr size_t kSlack = 1 << 20;
    if (replacedBytes_ < copiedBytes_ / 2 + chosen_.size() + kSlack) return;
    auto kept = std::make_shared<StringArena>();
    for (StringView& text : chosen_) text = kept->add(text);
    strings_ = std::move(kept);
    copiedBytes_ -= std::exchange(replacedBytes_, 0);
  }

  AggregateKind kind_;
  Type type_;
  PodVector<T> chosen_;
  PodVector<uint8_t> empty_;
  std::shared_ptr<StringArena> strings_ = std::make_shared<StringArena>();
  size_t copiedBytes_ = 0;
  size_t replacedBytes_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> makeChoice(AggregateKind kind, const Type& type) {
  return visitScalar(type.physical(), [&]<typename T>() -> std::unique_ptr<Accumulator> {
    return std::make_unique<Choice<T>>(kind, type);
  });
}

}  // namespace rubato
