#include "cli/terminal_text.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/text_parts.h"

namespace rubato {
namespace {

constexpr int32_t kInvalid = -1;

// Removes the first character, or the first byte if that starts none.
int32_t takeCodePoint(std::string_view& text) {
  utf8proc_int32_t codePoint = static_cast<uint8_t>(text.front());
  const auto size = codePoint < 0x80 ? 1
                                     : utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                                        text.size(), &codePoint);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? codePoint : kInvalid;
}

// The size in bytes of the first `count` characters.
size_t prefixSize(std::string_view text, int64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) takeCodePoint(rest);
  return text.size() - rest.size();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view before = text;
    const int32_t codePoint = takeCodePoint(text);
    const std::string_view bytes = before.substr(0, before.size() - text.size());
    if (codePoint == '\t' || codePoint == '\r') {
      shown += codePoint == '\t' ? "\\t" : "\\r";
    } else if (codePoint != '\n' && (codePoint < 0x20 || (codePoint >= 0x7F && codePoint < 0xA0))) {
      for (const uint8_t byte : bytes) fmt::format_to(std::back_inserter(shown), "\\x{:02x}", byte);
    } else {
      shown += bytes;
    }
  }
  return shown;
}

size_t displayWidth(std::string_view line) {
  size_t width = 0;
  while (!line.empty()) {
    const int32_t codePoint = takeCodePoint(line);
    width += codePoint < 0x80 ? 1 : utf8proc_charwidth(codePoint);
  }
  return width;
}

std::string pointAt(std::string_view sql, SourcePosition position) {
  // Characters shown on each side of the caret.
  constexpr int64_t kContext = 60;
  const std::vector<std::string_view> lines = split(sql, "\n");
  if (!position.known() || static_cast<size_t>(position.line) > lines.size()) return "";
  std::string line(lines[position.line - 1]);
  std::ranges::replace_if(line, [](char byte) { return byte == '\t' || byte == '\r'; }, ' ');

  const size_t first = prefixSize(line, position.column - 1 - kContext);
  const size_t caret = prefixSize(line, position.column - 1);
  const size_t last = prefixSize(line, position.column + kContext);
  const std::string before = (first > 0 ? "..." : "") + printable(line.substr(first, caret - first));
  return fmt::format("{}{}{}\n{}^\n", before, printable(line.substr(caret, last - caret)),
                     last < line.size() ? "..." : "", std::string(displayWidth(before), ' '));
}

}  // namespace rubato
