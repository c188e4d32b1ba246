#pragma once

#include <cstdint>
#include <string_view>

namespace rubato {

// Bob Jenkins's SpookyHash V2 with the seed 0. Its 32-bit form is the low half.
uint64_t spookyHash64(std::string_view bytes);

}  // namespace rubato
