#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "function/row_errors.h"
#include "type/session_time.h"
#include "vector/vector.h"

namespace rubato {

class Callable;

// Computes a function over a batch. One thread uses it at a time, so it may keep scratch space and
// things prepared from constant arguments, such as a compiled pattern.
class ScalarKernel {
 public:
  virtual ~ScalarKernel() = default;

  // Each argument is flat or constant and has `rows` rows; see ScalarFunction on NULLs. A row that
  // fails goes into `errors`, and gets any value that is safe to read.
  virtual VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) = 0;
};

// The calls that the planner reasons about. Nothing matches on a function's name.
enum class Operator : uint8_t {
  kNone,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulus,
  kNegate,
  kCast,
  kLike,
  kArray,
  kSubscript,
  kField
};

// One overload, bound to the types of one call.
struct ScalarFunction {
  // For an operator, its symbol; for a cast, "cast".
  std::string name;
  Operator op = Operator::kNone;
  // The caller coerces the arguments to these.
  std::vector<Type> parameterTypes;
  Type resultType;
  // The parts that the result depends on, and zero for the rest. Two functions that differ here differ.
  SessionTime session;

  bool deterministic = true;
  // False only if no input makes it fail.
  bool canFail = true;
  // If false, a NULL argument gives NULL, and the evaluator sees to that: the kernel ignores the
  // arguments' NULL flags, and what it makes of such rows, errors too, is discarded.
  bool handlesNulls = false;
  // So cheap and harmless that it runs on NULL rows too, where other kernels get those rows removed.
  bool cheap = false;
  // Takes narrow decimals (see Vector). Any kernel may return one.
  bool acceptsNarrow = false;

  std::function<std::unique_ptr<ScalarKernel>()> makeKernel;
  // A function that takes lambdas sets this instead; see lambda/callable.h. The lambdas outlive the kernel.
  std::function<std::unique_ptr<ScalarKernel>(std::span<Callable* const> lambdas)> makeLambdaKernel;
};

using ScalarFunctionPtr = std::shared_ptr<const ScalarFunction>;

}  // namespace rubato
