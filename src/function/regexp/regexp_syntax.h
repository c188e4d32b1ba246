#pragma once

#include <string>
#include <string_view>

namespace rubato {

inline constexpr size_t kMaxRegexpBytes = 100'000;

// Rewrites a pattern of Trino's dialect, which is Joni's reading of Java's, for PCRE2 with Unicode
// properties, extended classes, and \d, \s and \w in ASCII. Nothing that only PCRE2 knows gets through.
// Throws INVALID_FUNCTION_ARGUMENT for the faults that it notices; PCRE2 finds the rest.
std::string translateRegexp(std::string_view pattern);

}  // namespace rubato
