#pragma once

#include <optional>

#include "format/text/text_syntax.h"
#include "type/value_text.h"

namespace rubato::text {

// A flat vector of a type that is not nested. Blanks around anything but a string are ignored.
VectorPtr decodeScalars(const Cells& cells, const Type& type, const ScalarRules& rules);

// "true" or "false", in any case.
std::optional<bool> readBoolean(std::string_view text);
// Exactly "2024-02-29", as days.
std::optional<int64_t> readIsoDate(std::string_view text);
// Such a date, then perhaps a blank or a T, a time and a zone.
std::optional<ParsedTimestamp> readIsoTimestamp(std::string_view text);

}  // namespace rubato::text
