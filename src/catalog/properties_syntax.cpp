#include "catalog/properties_syntax.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text_parts.h"

namespace rubato {
namespace {

constexpr std::string_view kBlanks = " \t\f";

void skipBlanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::string_view takeLine(std::string_view& text) {
  skipBlanks(text);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

bool goesOn(std::string_view line) { return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1; }

// Joined with the lines that continue it; empty for a comment.
std::string takeEntry(std::string_view& text) {
  std::string_view line = takeLine(text);
  if (line.starts_with('#') || line.starts_with('!')) return "";
  std::string entry;
  for (; goesOn(line); line = takeLine(text)) entry += line.substr(0, line.size() - 1);
  return entry.append(line);
}

char32_t takeCodeUnit(std::string_view& text, std::string_view source) {
  const std::string digits(text.substr(0, 4));
  uint32_t unit = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4) {
    fail(ErrorCode::kConfigurationInvalid,
         "{}: \\u needs four hexadecimal digits; write \\\\ for a backslash", source);
  }
  text.remove_prefix(4);
  return unit;
}

char32_t takeCodePoint(std::string_view& text, std::string_view source) {
  const char32_t unit = takeCodeUnit(text, source);
  if ((unit & 0xFC00) != 0xD800 || !text.starts_with("\\u")) return unit;
  text.remove_prefix(2);
  return 0x10000 + ((unit & 0x3FF) << 10) + (takeCodeUnit(text, source) & 0x3FF);
}

std::string unescape(std::string_view text, std::string_view source) {
  constexpr std::string_view kLetters = "tnrf";
  std::string plain;
  while (true) {
    const size_t slash = text.find('\\');
    plain += text.substr(0, slash);
    if (slash == text.npos || slash + 1 == text.size()) return plain;
    const char escaped = text[slash + 1];
    text.remove_prefix(slash + 2);
    if (escaped == 'u') {
      appendUtf8(plain, takeCodePoint(text, source));
    } else {
      const size_t letter = kLetters.find(escaped);
      plain += letter == kLetters.npos ? escaped : "\t\n\r\f"[letter];
    }
  }
}

size_t nameLength(std::string_view entry) {
  size_t end = 0;
  while (end < entry.size() && std::string_view("=: \t\f").find(entry[end]) == entry.npos) {
    end += entry[end] == '\\' ? 2 : 1;
  }
  return std::min(end, entry.size());
}

}  // namespace

std::map<std::string, std::string> parseProperties(std::string_view text, std::string_view source) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::map<std::string, std::string> values;
  while (!text.empty()) {
    const std::string entry = takeEntry(text);
    if (entry.empty()) continue;
    const std::string_view name = std::string_view(entry).substr(0, nameLength(entry));
    std::string_view value = std::string_view(entry).substr(name.size());
    skipBlanks(value);
    if (value.starts_with('=') || value.starts_with(':')) value.remove_prefix(1);
    values[unescape(name, source)] = trim(unescape(value, source));
  }
  return values;
}

}  // namespace rubato
