#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rubato {

std::string asciiLower(std::string_view text);
std::string asciiUpper(std::string_view text);

// ". Did you mean 'x'?" for the candidate nearest to a misspelled name, or "" if none is near.
std::string didYouMean(std::string_view name, std::span<const std::string> candidates);

}  // namespace rubato
