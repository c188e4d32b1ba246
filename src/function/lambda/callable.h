#pragma once

#include <vector>

#include "function/scalar_function.h"

// A function that takes lambdas is declared as any other, with "function(T,U)" for a lambda from T to U.
// Lambdas come last. Its implementation sets makeLambdaKernel, and its kernel, which gets only the other
// arguments, has to handle their NULLs.
namespace rubato {

// A lambda, as a kernel sees it while it is applied to some rows.
class Callable {
 public:
  virtual ~Callable() = default;

  // Calls it `count` times, with arguments in any encoding but lazy. Call i captures the values of row
  // owners[i]. The calls that fail go into `failed`, which starts empty. The result is flat.
  virtual VectorPtr tryCall(std::vector<VectorPtr> arguments, const BufferPtr& owners, uint32_t count,
                            RowErrors& failed) = 0;
  // The same, but a call that fails makes its owner fail.
  VectorPtr call(std::vector<VectorPtr> arguments, const BufferPtr& owners, uint32_t count,
                 RowErrors& errors);
};

// A function applied to one batch.
struct LambdaCall {
  std::span<const VectorPtr> arguments;
  std::span<Callable* const> lambdas;
  uint32_t rows;
  const Type& resultType;
  RowErrors& errors;
};

// For kernels that keep nothing between batches. `canFail` leaves the lambdas aside.
void implementWithLambdas(ScalarFunction& function, VectorPtr (*apply)(const LambdaCall&), bool canFail);

// These two are implementations, for functions that fail only if a lambda does, and for the others.
template <auto kApply>
void withLambdas(ScalarFunction& function) {
  implementWithLambdas(function, kApply, false);
}
template <auto kApply>
void checkedWithLambdas(ScalarFunction& function) {
  implementWithLambdas(function, kApply, true);
}

// For each element of arrays or maps that hold their elements in turn (see packChildren), its row.
BufferPtr ownersOf(std::span<const ElementRange> ranges);

inline std::span<const ElementRange> rangesOf(const Vector& flat) {
  return {flat.values<ElementRange>(), flat.size()};
}

}  // namespace rubato
