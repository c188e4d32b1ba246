#include "function/utf8.h"

#include <utf8proc.h>

namespace rubato::utf8 {

int32_t decode(std::string_view text, size_t offset) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data()) + offset;
  const auto size = static_cast<utf8proc_ssize_t>(next(text, offset) - offset);
  int32_t codePoint = 0;
  return utf8proc_iterate(bytes, size, &codePoint) == size ? codePoint : kInvalid;
}

bool isValidCodePoint(int64_t codePoint) {
  return codePoint == static_cast<int32_t>(codePoint) &&
         utf8proc_codepoint_valid(static_cast<int32_t>(codePoint));
}

void append(std::string& out, int32_t codePoint) {
  uint8_t bytes[4];
  out.append(reinterpret_cast<const char*>(bytes), utf8proc_encode_char(codePoint, bytes));
}

int32_t toLower(int32_t codePoint) { return utf8proc_tolower(codePoint); }

int32_t toUpper(int32_t codePoint) {
  // Unicode gives the sharp s no capital of one character, though utf8proc does.
  return codePoint == U'ß' ? codePoint : utf8proc_toupper(codePoint);
}

bool isWhitespace(int32_t codePoint) {
  if (codePoint < 0x80)
    return (codePoint >= '\t' && codePoint <= '\r') || (codePoint >= 0x1C && codePoint <= ' ');
  if (codePoint == 0xA0 || codePoint == 0x2007 || codePoint == 0x202F) return false;
  const utf8proc_category_t category = utf8proc_category(codePoint);
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

}  // namespace rubato::utf8
