#pragma once

#include "function/aggregate/key_order.h"
#include "function/aggregate_function.h"

namespace rubato {

struct ArgumentOrder {
  size_t argument = 0;
  KeyDirection direction;
};

// The function with an ORDER BY in its call. The sort keys that are not among its own arguments follow
// them, and have the types `moreKeys`.
AggregateFunctionPtr withOrderedInput(const AggregateFunctionPtr& function, std::span<const Type> moreKeys,
                                      const std::vector<ArgumentOrder>& order);

}  // namespace rubato
