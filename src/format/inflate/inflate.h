#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace rubato {

// Decodes raw DEFLATE (RFC 1951). Returns the bytes written, or nothing if the input is damaged or the
// output too small. Both spans are followed by a Buffer's padding.
std::optional<size_t> inflateRaw(std::span<const uint8_t> input, std::span<uint8_t> output);

}  // namespace rubato
