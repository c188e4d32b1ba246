#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "vector/string_view.h"

// The searched text must be followed by a buffer's padding, as a vector's strings are.
namespace rubato {

// As std::string_view::find, in time linear in the text.
size_t findSubstring(std::string_view padded, std::string_view needle, size_t from = 0);

// Writes the numbers of the strings that may contain the needle, which is not empty, and returns how
// many. It misses none, keeps few others, and does not branch on what a string holds.
uint32_t selectMayContain(std::span<const StringView> strings, std::string_view needle, uint32_t* rows);

}  // namespace rubato
