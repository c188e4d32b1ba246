#pragma once

#include <string>
#include <string_view>

namespace rubato {

// What \p{name} or [:name:] matches in Trino, as the inside of a PCRE2 class. The result is empty, or one
// that PCRE2 refuses, if the name is unknown.
std::string regexpPropertyClass(std::string_view name);

}  // namespace rubato
