#pragma once

#include <string>
#include <string_view>

#include "function/json/json_reader.h"
#include "vector/vector.h"

// Writes JSON as Trino does: without blanks, and with every fraction as Java prints a double.
namespace rubato::json {

// Trino escapes the characters beyond U+FFFF wherever it writes bytes, and not where it writes Java strings.
enum class Astral : uint8_t { kEscaped, kPlain };

// A byte that is not UTF-8 becomes U+FFFD.
void appendQuoted(std::string& out, std::string_view text, Astral astral = Astral::kEscaped);
// NaN and the infinities are strings.
void appendFloating(std::string& out, const Type& type, double value);
// As Java prints a BigDecimal: "12.50", but "1.0E-8".
void appendDecimal(std::string& out, Int128 unscaled, int32_t scale);
// A number, true, false or null from its text.
void appendUnquoted(std::string& out, Token token, std::string_view text);
// Copies the value that starts with this token, and keeps its members as they are.
void appendCopy(std::string& out, Reader& reader, Token token);

// Whether values of the type have a JSON form, and whether they can be an object's keys.
bool isWritable(const Type& type);
bool isKeyType(const Type& type);
// A row of a vector of a writable type. A map's entries are sorted by the text of their keys.
void appendValue(std::string& out, const Vector& vector, uint32_t row);

// Throws if a text that is being written has grown longer than a string may be.
void checkLength(const std::string& text);

// The order of Java's strings, which is by UTF-16 units.
bool keyPrecedes(std::string_view a, std::string_view b);

}  // namespace rubato::json
