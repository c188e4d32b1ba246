#pragma once

#include <array>
#include <string_view>

namespace rubato {

// A color is 0xRRGGBB or, for one of the terminal's own, -1 less its place in this list.
inline constexpr std::array<std::string_view, 8> kTerminalColors = {"black", "red",     "green", "yellow",
                                                                    "blue",  "magenta", "cyan",  "white"};

}  // namespace rubato
