#include "function/json/simple_path.h"

#include <utf8proc.h>

#include "function/utf8.h"
#include "type/value_text.h"

namespace rubato::json {
namespace {

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  text.remove_prefix(found);
  return found;
}

bool isNameCharacter(int32_t codePoint) {
  const utf8proc_category_t category = utf8proc_category(codePoint);
  return codePoint == '_' || category == UTF8PROC_CATEGORY_ND ||
         (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO);
}

std::optional<std::string> takeName(std::string_view& text, bool allowsColons) {
  size_t end = 0;
  while (end < text.size() &&
         ((allowsColons && text[end] == ':') || isNameCharacter(utf8::decode(text, end)))) {
    end = utf8::next(text, end);
  }
  if (end == 0) return std::nullopt;
  return std::string(std::exchange(text, text.substr(end)).substr(0, end));
}

// After the opening quote. Only quotes and backslashes are escaped.
std::optional<std::string> takeQuoted(std::string_view& text) {
  std::string key;
  for (; !take(text, '"'); text.remove_prefix(1)) {
    if (take(text, '\\') && !text.starts_with('"') && !text.starts_with('\\')) return std::nullopt;
    if (text.empty()) return std::nullopt;
    key += text[0];
  }
  return key;
}

std::optional<std::string> takeStep(std::string_view& text) {
  if (take(text, '.')) return takeName(text, true);
  if (!take(text, '[')) return std::nullopt;
  std::optional<std::string> key = take(text, '"') ? takeQuoted(text) : takeName(text, false);
  return take(text, ']') ? std::move(key) : std::nullopt;
}

bool seekMember(Reader& reader, std::string_view key, std::string& buffer) {
  while (reader.nextMember()) {
    if (reader.text(buffer) == key) return true;
    reader.skip(reader.value());
  }
  return false;
}

}  // namespace

bool seekElement(Reader& reader, int64_t index) {
  for (; index >= 0 && reader.nextElement(); --index) {
    if (index == 0) return true;
    reader.skip(reader.value());
  }
  return false;
}

std::optional<SimplePath> SimplePath::parse(std::string_view text) {
  if (!take(text, '$')) return std::nullopt;
  SimplePath path;
  while (!text.empty()) {
    const std::optional<std::string> key = takeStep(text);
    if (!key) return std::nullopt;
    path.steps_.push_back({*key, parseInteger(*key).value_or(-1)});
  }
  return path;
}

Token SimplePath::follow(Reader& reader, std::string& buffer) const {
  for (const Step& step : steps_) {
    const Token token = reader.value();
    const bool found = token == Token::kObject ? seekMember(reader, step.key, buffer)
                                               : token == Token::kArray && seekElement(reader, step.index);
    if (!found) return Token::kInvalid;
  }
  return reader.value();
}

}  // namespace rubato::json
