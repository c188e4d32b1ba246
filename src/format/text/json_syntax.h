#pragma once

#include "format/text/text_syntax.h"
#include "format/text/value_shape.h"

namespace rubato::text {

// An object a line, whose columns are these keys. A Hive table's keys match in any case, and its nested
// values cannot be read as text.
std::shared_ptr<const Syntax> makeJsonSyntax(std::span<const std::string> keys, bool forHive);

// The lines that are not blank.
Cells jsonLines(std::string_view text);
// Checks each line, adds its members to the fields of `shape`, and counts the lines. The text starts at
// `offset` in its file.
size_t addJsonLines(std::string_view text, uint64_t offset, Shape& shape);

}  // namespace rubato::text
