#pragma once

#include <algorithm>

#include "function/aggregate_function.h"

namespace rubato {

std::unique_ptr<Accumulator> makeCount();
std::unique_ptr<Accumulator> makeCountIf();
// Over integers, decimals and intervals if `exact`, else over doubles.
std::unique_ptr<Accumulator> makeSum(bool exact, const Type& result);
std::unique_ptr<Accumulator> makeAverage(bool exact, const Type& result);
// For kMin, kMax and kAnyValue.
std::unique_ptr<Accumulator> makeChoice(AggregateKind kind, const Type& type);

// Some groups' states as a vector.
template <typename T>
MutableVectorPtr stateVector(const Type& type, const PodVector<T>& states, uint32_t first, uint32_t count) {
  MutableVectorPtr vector = Vector::flat(type, count);
  std::copy_n(states.data() + first, count, vector->mutableValues<T>());
  return vector;
}

}  // namespace rubato
