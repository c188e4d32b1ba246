#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace rubato {

// Decodes LZO1X. Returns the bytes written, or nothing if the input is damaged or the output too small.
std::optional<size_t> decompressLzo(std::span<const uint8_t> input, std::span<uint8_t> output);

}  // namespace rubato
