#pragma once

#include <cstdint>
#include <string_view>

namespace rubato::analysis {

// The bits of Analyses for a list such as "inputs,fingerprint". Throws INVALID_ARGUMENTS.
uint32_t chooseAnalyses(std::string_view names);

}  // namespace rubato::analysis
