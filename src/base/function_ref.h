#pragma once

#include <absl/functional/function_ref.h>

namespace rubato {

// A callable borrowed for the length of a call.
template <typename Signature>
using FunctionRef = absl::FunctionRef<Signature>;

}  // namespace rubato
