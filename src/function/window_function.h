#pragma once

#include <string>
#include <vector>

#include "function/aggregate_function.h"

namespace rubato {

enum class WindowKind : uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,
  kLag,
  kLead,
  // These read the row's frame.
  kFirstValue,
  kLastValue,
  kNthValue,
  kAggregate,
};

// A function called with OVER, bound to the types of one call.
struct WindowFunction {
  std::string name;
  WindowKind kind = WindowKind::kAggregate;
  // The caller coerces the arguments to these.
  std::vector<Type> parameterTypes;
  Type resultType;
  // kAggregate only.
  AggregateFunctionPtr aggregate;

  bool readsFrame() const { return kind >= WindowKind::kFirstValue; }
};

}  // namespace rubato
