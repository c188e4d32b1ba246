#pragma once

#include <optional>

#include "type/type.h"

namespace rubato {

// Whether Trino converts `from` to `to` without a CAST.
bool canCoerce(const Type& from, const Type& to);
// The narrowest type that both coerce to.
std::optional<Type> commonSupertype(const Type& a, const Type& b);

}  // namespace rubato
