#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace rubato::json {

// Arrays and objects within each other. A reader throws STACK_OVERFLOW beyond it.
inline constexpr uint32_t kMaxDepth = 1000;

// What a value starts with.
enum class Token : uint8_t { kInvalid, kObject, kArray, kString, kInteger, kFloat, kTrue, kFalse, kNull };

inline bool isContainer(Token token) { return token == Token::kObject || token == Token::kArray; }

// How many bytes at the start are no quote, backslash or control character.
inline size_t plainPrefix(const char* begin, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const char* at = begin;
  for (uint64_t word = 0; end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    // A borrow may flag further bytes, but only after the first true one.
    const uint64_t below =
        (word - kOnes * 0x20) | ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes);
    if (const uint64_t flags = below & ~word & kOnes * 0x80) return at - begin + __builtin_ctzll(flags) / 8;
  }
  while (at < end && static_cast<uint8_t>(*at) >= 0x20 && *at != '"' && *at != '\\') ++at;
  return at - begin;
}

// What an escape for half of a surrogate pair becomes: a question mark, as in SQL text, or the three bytes
// of its code, from which appendQuoted restores the escape.
enum class LoneSurrogates : uint8_t { kReplace, kKeep };

// Reads JSON text from left to right, and checks all that it passes but nothing beyond: Trino finds a value
// in a text that is broken further on. At the first fault it fails for good, and acts as if at the end.
class Reader {
 public:
  explicit Reader(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  // Reads a scalar, or the bracket that opens a container.
  Token value() {
    const char first = peek();
    if (first == '"') return string() ? Token::kString : Token::kInvalid;
    return unquotedValue(first);
  }
  // Moves to an array's next element, or else past its end.
  bool nextElement() { return nextItem(']'); }
  // Reads an object's next key and its colon, or else moves past its end.
  bool nextMember() { return nextItem('}') && ((peek() == '"' && string() && consume(':')) || fail()); }
  // Passes the rest of a container that has just been opened, and counts its items. A scalar has none.
  int64_t skip(Token token) { return isContainer(token) ? skipContainer(token) : 0; }

  // The latest scalar or key as it is written, without quotes.
  std::string_view raw() const { return raw_; }
  bool hasEscapes() const { return escaped_; }
  // The same with its escapes resolved, in `buffer` if there are any.
  std::string_view text(std::string& buffer, LoneSurrogates lone = LoneSurrogates::kReplace) const {
    return escaped_ ? unescape(buffer, lone) : raw_;
  }

  // Just past what has been read.
  const char* position() const { return at_; }
  bool failed() const { return failed_; }
  // Whether all was well and only blanks are left.
  bool finished() {
    peek();
    return !failed_ && at_ == end_;
  }

 private:
  static bool isBlank(char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; }

  // The next byte that is no blank; zero at the end.
  char peek() {
    for (; at_ < end_; ++at_) {
      if (*at_ > ' ' || !isBlank(*at_)) return *at_;
    }
    return 0;
  }
  bool consume(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }
  bool nextItem(char closing) {
    const bool first = opened_;
    opened_ = false;
    if (!first && consume(',')) return true;
    if (!consume(closing)) return first || fail();
    --depth_;
    return false;
  }
  bool string() {
    const char* begin = ++at_;
    at_ += plainPrefix(at_, end_);
    escaped_ = at_ == end_ || *at_ != '"';
    if (escaped_ && !passEscapes()) return fail();
    raw_ = {begin, static_cast<size_t>(at_++ - begin)};
    return true;
  }
  bool fail() {
    failed_ = true;
    at_ = end_;
    return false;
  }

  Token unquotedValue(char first);
  Token open(Token token);
  Token word(std::string_view spelling, Token token);
  Token number();
  bool passDigits();
  bool passEscapes();
  int64_t skipContainer(Token token);
  std::string_view unescape(std::string& buffer, LoneSurrogates lone) const;

  const char* at_;
  const char* end_;
  std::string_view raw_;
  uint32_t depth_ = 0;
  bool opened_ = false;
  bool escaped_ = false;
  bool failed_ = false;
};

// The nearest double to a JSON number; an infinity if it is too large.
double numberValue(std::string_view number);

}  // namespace rubato::json
