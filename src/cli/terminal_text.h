#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace rubato {

// With escapes such as \x1b in place of what would steer a terminal or is not UTF-8. Keeps line feeds.
std::string printable(std::string_view text);
// The columns that a line of printable text takes.
size_t displayWidth(std::string_view line);

// The line of `sql` that holds a position, and under it a caret. Empty if there is no such line.
std::string pointAt(std::string_view sql, SourcePosition position);

}  // namespace rubato
