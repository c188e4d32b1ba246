#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "type/type.h"

// A signature is written as "(decimal(p,s), bigint) -> decimal(min(38, p + 1), s)".
//
// - A parameter accepts whatever coerces to its type. With "..." after it, the last may repeat.
// - In a parameter's parentheses stand names for the argument's precision, scale or length. Without
//   them the parameter takes any. The result may compute with those names, + - * /, min and max.
// - A capital letter stands for any type, but I for an integer type and F for real or double: the narrowest
//   that all parameters with that letter coerce to. "T:orderable" takes only types that sort; every type
//   is comparable.
// - "any" takes each argument as it is.
// - Patterns nest: "(map(K,V)) -> array(row(K,V))". A zone follows the size: "time(p) with time zone".
// - The last parameters may be lambdas: "function(T,U,R)" takes T and U, and gives exactly R.
namespace rubato {

struct BoundSignature {
  std::vector<Type> parameters;
  Type result;
};

// Nothing if the arguments do not fit.
std::optional<BoundSignature> bindSignature(std::string_view signature, std::span<const Type> arguments);

// The lambdas at the end of a call.
struct LambdaArguments {
  size_t count;
  // Binds one with parameters of these types.
  FunctionRef<Type(size_t lambda, std::span<const Type> parameters)> resultOf;
};

// `arguments`, like the bound parameters, are those before the lambdas.
std::optional<BoundSignature> bindSignature(std::string_view signature, std::span<const Type> arguments,
                                            const LambdaArguments& lambdas);

// For users: "decimal(p,s), bigint", with words in place of I and F.
std::string describeParameters(std::string_view signature);

}  // namespace rubato
