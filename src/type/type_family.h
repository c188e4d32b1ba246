#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "type/type.h"

namespace rubato {

// One of each kind that is not nested. Those that have a length, precision or scale get the given ones.
std::vector<Type> scalarTypes(int32_t size = 0, int32_t scale = 0);
// The one of those with that base name.
std::optional<Type> scalarTypeNamed(std::string_view name, int32_t size = 0, int32_t scale = 0);

// Whether values can be sorted: all but json, maps and what contains them.
bool isOrderable(const Type& type);

}  // namespace rubato
