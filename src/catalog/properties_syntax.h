#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rubato {

// Reads the syntax of java.util.Properties, in UTF-8. As in Trino, blanks after a value are dropped.
std::map<std::string, std::string> parseProperties(std::string_view text, std::string_view source);

}  // namespace rubato
