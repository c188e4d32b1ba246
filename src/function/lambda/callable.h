#pragma once

#include <vector>

#include "function/scalar_function.h"

// A function that takes lambdas is declared as any other, with "function(T, U)" for a lambda from T to U.
// Lambdas come last. Its implementation sets makeLambdaKernel, and its kernel, which gets only the other
// arguments, has to handle their NULLs.
namespace rubato {

// A lambda, as a kernel sees it while it is applied to some rows.
class Callable {
 public:
  virtual ~Callable() = default;

  // Calls it `count` times, with arguments in any encoding but lazy. Call i captures the values of row
  // owners[i], and if it fails, so does that row. The result has any encoding but lazy.
  virtual VectorPtr call(std::vector<VectorPtr> arguments, const BufferPtr& owners, uint32_t count,
                         RowErrors& errors) = 0;
};

}  // namespace rubato
