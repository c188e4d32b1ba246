#pragma once

#include <string>
#include <string_view>

namespace rubato::utf8 {

inline constexpr std::string_view kReplacementCharacter = "\uFFFD";

// How many bytes one replacement stands for. Trino has both ways.
enum class BrokenSequence : uint8_t {
  kAsAnnounced,  // a first byte and as many of the continuation bytes that it announces as are there
  kAsInJava,     // only as far as they could still become a code point or a surrogate
};

// Appends the bytes with each broken sequence replaced.
void appendRepaired(std::string& out, std::string_view bytes, std::string_view replacement,
                    BrokenSequence extent);

}  // namespace rubato::utf8
