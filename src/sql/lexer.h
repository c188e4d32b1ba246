#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace rubato::grammar {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,      // a name, or a keyword that may also be one
  kReserved,  // a keyword that is never a name
  kSymbol,
  kQuotedName,
  kString,
  kUnicodeString,
  kBinaryString,
  kDollarString,
  kInteger,
  kDecimal,
  kDouble,
  // No rule of the grammar takes these.
  kDigitName,
  kBackquotedName,
  kUnterminated,  // a string, quoted name or comment that runs to the end
  kUnrecognized,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  // As written, quotes included.
  std::string_view text;
  SourcePosition position;

  // Whether it is this symbol, or this keyword, given in upper case.
  bool is(std::string_view spelling) const;
  bool isName() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  bool isString() const { return kind == TokenKind::kString || kind == TokenKind::kUnicodeString; }
  bool isNumber() const { return kind >= TokenKind::kInteger && kind <= TokenKind::kDouble; }
};

// Cuts text into tokens. It never fails: bad input becomes a token that the parser refuses in its turn.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token next();

 private:
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  void moveTo(size_t offset);
  Token take(TokenKind kind, size_t end);

  void skipBlanks();
  Token quoted(TokenKind kind, size_t openingQuote);
  Token word();
  Token number();
  Token symbol();
  size_t endOfDigits(size_t start, int base) const;
  size_t endOfWord(size_t start) const;

  std::string_view text_;
  size_t offset_ = 0;
  SourcePosition position_{1, 1};
};

// The value of a digit of any base up to 16; more than any base for another character.
int digitValue(char c);
// 16 for an integer that starts with 0x, 8 for 0o, 2 for 0b, otherwise 10.
int integerBase(std::string_view text);

}  // namespace rubato::grammar
