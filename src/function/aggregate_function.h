#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "vector/vector.h"

namespace rubato {

struct Lambda;

// The group of each row of a batch.
struct GroupIds {
  // Up to this many groups, kernels make one vector pass a group instead of scattering rows.
  static constexpr uint32_t kFewGroups = 8;

  // Null if all rows are in group 0.
  const uint32_t* ids = nullptr;
  uint32_t rows = 0;
  // Every id is below this.
  uint32_t groups = 1;
  // False if rows were left out, so that a group may have none.
  bool complete = true;

  uint32_t operator[](uint32_t row) const { return ids ? ids[row] : 0; }
};

// The states of one aggregate call for many groups, numbered from 0. One thread uses it at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds empty groups up to this count.
  virtual void grow(uint32_t groups) = 0;
  // Called for every batch. Arguments are flat, and hold NULLs only where the function's keepsNulls says
  // so. They may be narrow if the function accepts that. `accumulate` sees to all this.
  virtual void add(const GroupIds& groups, std::span<const VectorPtr> arguments) = 0;
  // The states of some groups as flat or constant vectors, to merge into another accumulator or to spill.
  virtual std::vector<VectorPtr> save(uint32_t firstGroup, uint32_t count) const = 0;
  virtual void merge(const GroupIds& groups, std::span<const VectorPtr> states) = 0;
  virtual VectorPtr finish(uint32_t firstGroup, uint32_t count) const = 0;
};

// The aggregates that the planner reasons about.
enum class AggregateKind : uint8_t { kOther, kCount, kSum, kAvg, kMin, kMax, kAnyValue };

// One overload, bound to the types of one call. count(*) is count with no parameters.
struct AggregateFunction {
  // Calls with the same name and arguments are the same, so it also spells out an ORDER BY.
  std::string name;
  AggregateKind kind = AggregateKind::kOther;
  // The caller coerces the arguments to these.
  std::vector<Type> parameterTypes;
  Type resultType;
  // Over no rows the result is 0, not NULL.
  bool zeroWhenEmpty = false;
  bool acceptsNarrow = false;
  // If false, only the arguments' NULLs matter, and its accumulators are given no arguments.
  bool readsValues = true;
  // For each argument, whether a row counts even though it is NULL there. Missing entries are false.
  std::vector<bool> keepsNulls;
  // The lambdas that it was made from, if any. Its name then tells it from others only within a statement.
  std::vector<std::shared_ptr<const Lambda>> lambdas;

  std::function<std::unique_ptr<Accumulator>()> makeAccumulator;
};

using AggregateFunctionPtr = std::shared_ptr<const AggregateFunction>;

// Adds the rows that count to an accumulator of the function. Arguments may have any encoding but lazy.
void accumulate(const AggregateFunction& function, Accumulator& accumulator, GroupIds groups,
                std::vector<VectorPtr> arguments);

// The groups of some of the rows, which ascend. `ids` may hold them.
GroupIds groupsOfRows(const GroupIds& groups, Rows rows, PodVector<uint32_t>& ids);

}  // namespace rubato
