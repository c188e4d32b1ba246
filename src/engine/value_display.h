#pragma once

#include <string>

#include "vector/vector.h"

namespace rubato {

// Appends a value as the Trino CLI shows it: NULL, 12.50, padded char, "0a ff", [1, 2], {a=1}.
void appendDisplayText(std::string& out, const Vector& vector, uint32_t row);

// The spaces that follow a value of the type char.
size_t charPadding(const Type& type, std::string_view text);

}  // namespace rubato
