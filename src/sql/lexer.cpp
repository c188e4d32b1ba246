#include "sql/lexer.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace rubato::grammar {
namespace {

// clang-format off
constexpr auto kReservedWords = std::to_array<std::string_view>({
    "ALTER", "AND", "AS", "BETWEEN", "BY", "CASE", "CAST", "CONSTRAINT", "CREATE", "CROSS", "CUBE",
    "CURRENT_CATALOG", "CURRENT_DATE", "CURRENT_PATH", "CURRENT_ROLE", "CURRENT_SCHEMA", "CURRENT_TIME",
    "CURRENT_TIMESTAMP", "CURRENT_USER", "DEALLOCATE", "DELETE", "DESCRIBE", "DISTINCT", "DROP", "ELSE",
    "END", "ESCAPE", "EXCEPT", "EXECUTE", "EXISTS", "EXTRACT", "FALSE", "FOR", "FROM", "FULL", "GROUP",
    "GROUPING", "HAVING", "IN", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "JSON_ARRAY",
    "JSON_EXISTS", "JSON_OBJECT", "JSON_QUERY", "JSON_TABLE", "JSON_VALUE", "LEFT", "LIKE", "LISTAGG",
    "LOCALTIME", "LOCALTIMESTAMP", "NATURAL", "NORMALIZE", "NOT", "NULL", "ON", "OR", "ORDER", "OUTER",
    "PREPARE", "RECURSIVE", "RIGHT", "ROLLUP", "SELECT", "SKIP", "TABLE", "THEN", "TRIM", "TRUE", "UESCAPE",
    "UNION", "UNNEST", "USING", "VALUES", "WHEN", "WHERE", "WITH"});
// clang-format on
static_assert(std::ranges::is_sorted(kReservedWords));

constexpr char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool startsWord(char c) { return (upper(c) >= 'A' && upper(c) <= 'Z') || c == '_'; }
constexpr bool continuesCodePoint(char c) { return (static_cast<uint8_t>(c) & 0xC0) == 0x80; }

}  // namespace

int digitValue(char c) {
  if (isDigit(c)) return c - '0';
  return upper(c) >= 'A' && upper(c) <= 'F' ? upper(c) - 'A' + 10 : 16;
}

int integerBase(std::string_view text) {
  if (text.size() < 3 || text[0] != '0') return 10;
  switch (upper(text[1])) {
    case 'X':
      return 16;
    case 'O':
      return 8;
    case 'B':
      return 2;
    default:
      return 10;
  }
}

bool Token::is(std::string_view spelling) const {
  return kind >= TokenKind::kWord && kind <= TokenKind::kSymbol &&
         std::ranges::equal(text, spelling, {}, upper);
}

Token Lexer::next() {
  skipBlanks();
  if (offset_ == text_.size()) return take(TokenKind::kEnd, offset_);
  const char first = at(offset_);
  const char second = at(offset_ + 1);
  if (first == '\'') return quoted(TokenKind::kString, offset_);
  if (first == '"') return quoted(TokenKind::kQuotedName, offset_);
  if (first == '`') return quoted(TokenKind::kBackquotedName, offset_);
  if (upper(first) == 'X' && second == '\'') return quoted(TokenKind::kBinaryString, offset_ + 1);
  if (upper(first) == 'U' && second == '&' && at(offset_ + 2) == '\'') {
    return quoted(TokenKind::kUnicodeString, offset_ + 2);
  }
  if (startsWord(first)) return word();
  if (isDigit(first) || (first == '.' && isDigit(second))) return number();
  if (first == '/' && second == '*') return take(TokenKind::kUnterminated, text_.size());
  if (first == '$' && second == '$') {
    const size_t close = text_.find("$$", offset_ + 2);
    if (close != std::string_view::npos) return take(TokenKind::kDollarString, close + 2);
  }
  return symbol();
}

void Lexer::moveTo(size_t offset) {
  for (; offset_ < offset; ++offset_) {
    if (text_[offset_] == '\n') {
      position_ = {position_.line + 1, 1};
    } else if (!continuesCodePoint(text_[offset_])) {
      ++position_.column;
    }
  }
}

Token Lexer::take(TokenKind kind, size_t end) {
  const Token token{kind, text_.substr(offset_, end - offset_), position_};
  moveTo(end);
  return token;
}

void Lexer::skipBlanks() {
  while (true) {
    const char first = at(offset_);
    if (first == ' ' || first == '\t' || first == '\r' || first == '\n') {
      moveTo(offset_ + 1);
    } else if (first == '-' && at(offset_ + 1) == '-') {
      moveTo(std::min(text_.find_first_of("\r\n", offset_), text_.size()));
    } else if (first == '/' && at(offset_ + 1) == '*') {
      const size_t close = text_.find("*/", offset_ + 2);
      if (close == std::string_view::npos) return;
      moveTo(close + 2);
    } else {
      return;
    }
  }
}

Token Lexer::quoted(TokenKind kind, size_t openingQuote) {
  const char quote = text_[openingQuote];
  for (size_t from = openingQuote + 1;;) {
    const size_t close = text_.find(quote, from);
    if (close == std::string_view::npos) return take(TokenKind::kUnterminated, text_.size());
    if (at(close + 1) != quote) return take(kind, close + 1);
    from = close + 2;
  }
}

Token Lexer::word() {
  Token token = take(TokenKind::kWord, endOfWord(offset_));
  if (std::ranges::binary_search(kReservedWords, asciiUpper(token.text))) token.kind = TokenKind::kReserved;
  return token;
}

Token Lexer::number() {
  TokenKind kind = TokenKind::kInteger;
  size_t end = endOfDigits(offset_, 10);
  const int base = integerBase(text_.substr(offset_));
  if (base != 10 && digitValue(at(offset_ + 2)) < base) {
    end = endOfDigits(offset_ + 2, base);
  } else {
    if (at(end) == '.') {
      kind = TokenKind::kDecimal;
      end = endOfDigits(end + 1, 10);
    }
    const size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (upper(at(end)) == 'E' && isDigit(at(exponent))) {
      kind = TokenKind::kDouble;
      end = endOfDigits(exponent, 10);
    }
  }
  // The longer reading wins: 1st is a bad name, not 1 with the alias st.
  const size_t wordEnd = endOfWord(offset_);
  return wordEnd > end ? take(TokenKind::kDigitName, wordEnd) : take(kind, end);
}

Token Lexer::symbol() {
  for (const std::string_view pair : {"<=", ">=", "<>", "!=", "||", "->", "=>", "{-", "-}"}) {
    if (text_.substr(offset_).starts_with(pair)) return take(TokenKind::kSymbol, offset_ + 2);
  }
  if (std::string_view("()[],.;?+-*/%=<>:|^${}").find(text_[offset_]) != std::string_view::npos) {
    return take(TokenKind::kSymbol, offset_ + 1);
  }
  size_t end = offset_ + 1;
  while (continuesCodePoint(at(end))) ++end;
  return take(TokenKind::kUnrecognized, end);
}

// Single underscores may stand between digits.
size_t Lexer::endOfDigits(size_t start, int base) const {
  size_t end = start;
  while (digitValue(at(end)) < base || (end > start && at(end) == '_' && digitValue(at(end + 1)) < base)) {
    ++end;
  }
  return end;
}

size_t Lexer::endOfWord(size_t start) const {
  while (startsWord(at(start)) || isDigit(at(start))) ++start;
  return start;
}

}  // namespace rubato::grammar
