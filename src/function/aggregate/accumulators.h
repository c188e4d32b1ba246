#pragma once

#include <algorithm>

#include "function/aggregate_function.h"

namespace rubato {

std::unique_ptr<Accumulator> makeCount();
std::unique_ptr<Accumulator> makeCountIf();
// Over integers, decimals and intervals if `exact`, else over doubles.
std::unique_ptr<Accumulator> makeSum(bool exact, const Type& result);
std::unique_ptr<Accumulator> makeAverage(bool exact, const Type& result);
// For kMin, kMax and kAnyValue, over a type that compares as it is stored.
std::unique_ptr<Accumulator> makeChoice(AggregateKind kind, const Type& type);

class FunctionRegistry;
void registerChoices(FunctionRegistry& registry);
void registerCollections(FunctionRegistry& registry);
void registerDistinctCount(FunctionRegistry& registry);
void registerDistributionSummaries(FunctionRegistry& registry);
void registerFolds(FunctionRegistry& registry);
void registerStatistics(FunctionRegistry& registry);

// Gives a function accumulators that are made from its parameter types, its result type and the options.
template <typename T, auto... kOptions>
void accumulateWith(AggregateFunction& function) {
  function.makeAccumulator = [parameters = function.parameterTypes, result = function.resultType] {
    return std::unique_ptr<Accumulator>(std::make_unique<T>(parameters, result, kOptions...));
  };
}

// Some groups' states as a vector.
template <typename T>
MutableVectorPtr stateVector(const Type& type, const PodVector<T>& states, uint32_t first, uint32_t count) {
  MutableVectorPtr vector = Vector::flat(type, count);
  std::copy_n(states.data() + first, count, vector->mutableValues<T>());
  return vector;
}

}  // namespace rubato
