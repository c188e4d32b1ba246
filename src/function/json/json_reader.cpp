#include "function/json/json_reader.h"

#include <charconv>

#include "base/error.h"
#include "function/json/utf16.h"
#include "type/value_text.h"

namespace rubato::json {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr size_t kUnicodeEscapeSize = 6;

bool isDigit(char byte) { return byte >= '0' && byte <= '9'; }

// The UTF-16 unit of the escape \uXXXX that the text starts with, or -1.
int32_t unicodeEscape(std::string_view text) {
  if (text.size() < kUnicodeEscapeSize || !text.starts_with("\\u")) return -1;
  uint16_t unit = 0;
  const char* end = text.data() + kUnicodeEscapeSize;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : -1;
}

// Takes one escape from the text, or the two of a surrogate pair.
void appendUnicodeEscape(std::string& out, std::string_view& text, LoneSurrogates lone) {
  int32_t code = unicodeEscape(text);
  text.remove_prefix(kUnicodeEscapeSize);
  if (const int32_t low = unicodeEscape(text); isSurrogatePair(code, low)) {
    code = joinSurrogates(code, low);
    text.remove_prefix(kUnicodeEscapeSize);
  }
  utf8::append(out, lone == LoneSurrogates::kKeep || utf8::isValidCodePoint(code) ? code : '?');
}

}  // namespace

Token Reader::unquotedValue(char first) {
  escaped_ = false;
  switch (first) {
    case '{':
      return open(Token::kObject);
    case '[':
      return open(Token::kArray);
    case 't':
      return word("true", Token::kTrue);
    case 'f':
      return word("false", Token::kFalse);
    case 'n':
      return word("null", Token::kNull);
    default:
      const Token token = number();
      if (token == Token::kInvalid) fail();
      return token;
  }
}

Token Reader::open(Token token) {
  if (++depth_ > kMaxDepth) {
    rubato::fail(ErrorCode::kStackOverflow, "JSON is nested more than {} levels deep", kMaxDepth);
  }
  ++at_;
  opened_ = true;
  return token;
}

Token Reader::word(std::string_view spelling, Token token) {
  const std::string_view rest(at_, end_ - at_);
  const char next = rest.size() > spelling.size() ? rest[spelling.size()] : ' ';
  const bool goesOn = isDigit(next) || next == '_' || ((next | 0x20) >= 'a' && (next | 0x20) <= 'z');
  if (!rest.starts_with(spelling) || goesOn) {
    fail();
    return Token::kInvalid;
  }
  raw_ = rest.substr(0, spelling.size());
  at_ += spelling.size();
  return token;
}

bool Reader::passDigits() {
  const char* begin = at_;
  const char* at = begin;
  while (at < end_ && isDigit(*at)) ++at;
  at_ = at;
  return at > begin;
}

Token Reader::number() {
  const auto pass = [&](char one, char other) {
    const bool found = at_ < end_ && (*at_ == one || *at_ == other);
    at_ += found;
    return found;
  };
  const char* begin = at_;
  pass('-', '-');
  const char* digits = at_;
  if (!passDigits() || (*digits == '0' && at_ - digits > 1)) return Token::kInvalid;
  const char* integerEnd = at_;
  if (pass('.', '.') && !passDigits()) return Token::kInvalid;
  if (pass('e', 'E')) {
    pass('+', '-');
    if (!passDigits()) return Token::kInvalid;
  }
  if (depth_ == 0 && at_ < end_ && !isBlank(*at_)) return Token::kInvalid;
  raw_ = {begin, static_cast<size_t>(at_ - begin)};
  return at_ == integerEnd ? Token::kInteger : Token::kFloat;
}

// Stops at the closing quote.
bool Reader::passEscapes() {
  while (end_ - at_ >= 2 && *at_ == '\\') {
    if (kEscapeLetters.find(at_[1]) != std::string_view::npos) {
      at_ += 2;
    } else if (unicodeEscape({at_, static_cast<size_t>(end_ - at_)}) >= 0) {
      at_ += kUnicodeEscapeSize;
    } else {
      return false;
    }
    at_ += plainPrefix(at_, end_);
  }
  return at_ < end_ && *at_ == '"';
}

int64_t Reader::skipContainer(Token token) {
  int64_t items = 0;
  for (; token == Token::kArray ? nextElement() : nextMember(); ++items) skip(value());
  return items;
}

std::string_view Reader::unescape(std::string& buffer, LoneSurrogates lone) const {
  buffer.clear();
  std::string_view rest = raw_;
  for (size_t plain = rest.find('\\'); plain != std::string_view::npos; plain = rest.find('\\')) {
    buffer += rest.substr(0, plain);
    rest.remove_prefix(plain);
    if (rest[1] == 'u') {
      appendUnicodeEscape(buffer, rest, lone);
    } else {
      buffer += kEscapedBytes[kEscapeLetters.find(rest[1])];
      rest.remove_prefix(2);
    }
  }
  return buffer += rest;
}

double numberValue(std::string_view number) { return *parseFloating(number, Type::doublePrecision()); }

}  // namespace rubato::json
