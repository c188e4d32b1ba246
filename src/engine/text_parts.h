#pragma once

#include <string_view>
#include <vector>

namespace rubato {

// Without white space at either end.
std::string_view trim(std::string_view text);
// Always at least one part; parts may be empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

}  // namespace rubato
