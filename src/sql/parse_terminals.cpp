// Names, strings, numbers, types and properties.
#include <charconv>

#include "base/text.h"
#include "base/text_parts.h"
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

// What stands between the quotes, with each doubled quote made one.
std::string unquote(std::string_view text) {
  const char quote = text.back();
  std::string value;
  for (size_t i = text.find(quote) + 1; i + 1 < text.size(); ++i) {
    value += text[i];
    if (text[i] == quote) ++i;
  }
  return value;
}

char unicodeEscapeCharacter(TokenCursor& tokens, SourcePosition position) {
  if (!tokens.accept("UESCAPE")) return '\\';
  if (tokens.peek().kind != TokenKind::kString) tokens.mismatch("<string>");
  const std::string escape = unquote(tokens.advance().text);
  if (escape.size() != 1 || escape[0] <= ' ' || escape[0] > '~' || digitValue(escape[0]) < 16 ||
      escape.find_first_of("\"'+") != std::string::npos) {
    failAt(position, ErrorCode::kSyntaxError, "Invalid Unicode escape character: {}", escape);
  }
  return escape[0];
}

// An escape is followed by itself, by four hexadecimal digits, or by a plus and six.
std::string decodeUnicode(std::string_view text, char escape, SourcePosition position) {
  std::string value;
  for (size_t i = 0; i < text.size();) {
    const char first = text[i++];
    if (first != escape || text.substr(i).starts_with(escape)) {
      value += first;
      i += first == escape;
      continue;
    }
    const bool wide = text.substr(i).starts_with('+');
    const size_t width = wide ? 6 : 4;
    const std::string_view digits = text.substr(i + wide, width);
    uint32_t codePoint = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), codePoint, 16).ptr;
    if (end != digits.data() + digits.size() || digits.size() != width) {
      failAt(position, ErrorCode::kSyntaxError, "A Unicode escape needs {} hexadecimal digits", width);
    }
    if (codePoint > 0x10FFFF || (codePoint >= 0xD800 && codePoint <= 0xDFFF)) {
      failAt(position, ErrorCode::kSyntaxError, "Invalid escaped character: {}", digits);
    }
    appendUtf8(value, codePoint);
    i += wide + width;
  }
  return value;
}

std::string withoutUnderscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

int64_t integerValue(const Token& token, bool negative, SourcePosition position) {
  const int base = integerBase(token.text);
  const std::string digits =
      (negative ? "-" : "") + withoutUnderscores(token.text.substr(base == 10 ? 0 : 2));
  int64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec != std::errc()) {
    failAt(position, ErrorCode::kSyntaxError, "Invalid numeric literal: {}{}", negative ? "-" : "",
           token.text);
  }
  return value;
}

ast::TypeName rowField(TokenCursor& tokens) {
  const ast::Identifier name = atNameBeforeType(tokens) ? identifier(tokens) : ast::Identifier();
  ast::TypeName field = typeName(tokens);
  field.fieldName = name.quoted ? name.spelling : name.name;
  return field;
}

void typeParameters(TokenCursor& tokens, ast::TypeName& type) {
  if ((type.base == "array" || type.base == "map") && tokens.accept("<")) {
    type.children = commaSeparated(tokens, typeName);
    tokens.expect(">");
  } else if (tokens.accept("(")) {
    do {
      if (type.base == "row") {
        type.children.push_back(rowField(tokens));
      } else if (tokens.peek().kind == TokenKind::kInteger) {
        type.numbers.push_back(unsignedInteger(tokens));
      } else {
        type.children.push_back(typeName(tokens));
      }
    } while (tokens.accept(","));
    tokens.expect(")");
  }
}

ast::TypeName simpleTypeName(TokenCursor& tokens) {
  if (!tokens.peek().isName()) tokens.mismatch("<type>");
  ast::TypeName type{.position = tokens.position()};
  type.base = identifier(tokens).name;
  if (type.base == "interval") {
    type.base += " " + intervalField(tokens);
    if (tokens.accept("TO")) type.base += " to " + intervalField(tokens);
    return type;
  }
  if (type.base == "double") tokens.accept("PRECISION");
  typeParameters(tokens, type);
  if (type.base == "time" || type.base == "timestamp") {
    if (tokens.acceptSequence({"WITH", "TIME", "ZONE"})) {
      type.base += " with time zone";
    } else {
      tokens.acceptSequence({"WITHOUT", "TIME", "ZONE"});
    }
  }
  return type;
}

}  // namespace

ast::Identifier identifier(TokenCursor& tokens) {
  if (!tokens.peek().isName()) tokens.mismatch("<identifier>");
  const Token& token = tokens.advance();
  const bool quoted = token.kind == TokenKind::kQuotedName;
  std::string spelling = quoted ? unquote(token.text) : std::string(token.text);
  if (spelling.empty()) {
    failAt(token.position, ErrorCode::kSyntaxError, "Zero-length delimited identifier not allowed");
  }
  std::string name = asciiLower(spelling);
  return {std::move(name), std::move(spelling), quoted, token.position};
}

ast::QualifiedName qualifiedName(TokenCursor& tokens) {
  ast::QualifiedName name;
  do {
    name.parts.push_back(identifier(tokens));
  } while (tokens.accept("."));
  return name;
}

std::vector<ast::Identifier> columnList(TokenCursor& tokens) { return parenthesizedList(tokens, identifier); }

std::vector<ast::Identifier> optionalColumnList(TokenCursor& tokens) {
  std::vector<ast::Identifier> names = listAfter(tokens, "(", identifier);
  if (!names.empty()) tokens.expect(")");
  return names;
}

std::string stringValue(TokenCursor& tokens) {
  if (!tokens.peek().isString()) tokens.mismatch("<string>");
  const Token& token = tokens.advance();
  if (token.kind == TokenKind::kString) return unquote(token.text);
  return decodeUnicode(unquote(token.text), unicodeEscapeCharacter(tokens, token.position), token.position);
}

std::string binaryValue(TokenCursor& tokens) {
  const Token& token = tokens.advance();
  std::string digits = unquote(token.text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  for (const char digit : digits) {
    if (digitValue(digit) >= 16) {
      failAt(token.position, ErrorCode::kSyntaxError, "Binary literal can only contain hexadecimal digits");
    }
  }
  if (digits.size() % 2 != 0) {
    failAt(token.position, ErrorCode::kSyntaxError, "Binary literal must contain an even number of digits");
  }
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(digitValue(digits[i]) * 16 + digitValue(digits[i + 1]));
  }
  return bytes;
}

int64_t unsignedInteger(TokenCursor& tokens) {
  if (tokens.peek().kind != TokenKind::kInteger) tokens.mismatch("<integer>");
  const Token& token = tokens.advance();
  return integerValue(token, false, token.position);
}

ast::Expression number(TokenCursor& tokens) {
  ast::Expression literal{.position = tokens.position()};
  const bool negative = tokens.accept("-");
  const Token& token = tokens.advance();
  if (token.kind == TokenKind::kInteger) {
    literal.kind = ast::ExpressionKind::kInteger;
    literal.text = std::to_string(integerValue(token, negative, literal.position));
  } else {
    const bool exact = token.kind == TokenKind::kDecimal;
    literal.kind = exact ? ast::ExpressionKind::kDecimal : ast::ExpressionKind::kDouble;
    literal.text = (negative ? "-" : "") + withoutUnderscores(token.text);
  }
  return literal;
}

ast::TypeName typeName(TokenCursor& tokens) {
  Nesting nesting(tokens);
  ast::TypeName type = simpleTypeName(tokens);
  while (tokens.accept("ARRAY")) {
    nesting.wrap();
    if (tokens.accept("[")) {
      unsignedInteger(tokens);
      tokens.expect("]");
    }
    ast::TypeName array{.base = "array", .position = type.position};
    array.children.push_back(std::move(type));
    type = std::move(array);
  }
  return type;
}

std::string intervalField(TokenCursor& tokens) {
  return tokens.expectAny({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"});
}

// `double precision` and its like are a type of two words.
bool atNameBeforeType(const TokenCursor& tokens) {
  return tokens.peek(1).isName() && !tokens.atSequence({"DOUBLE", "PRECISION"}) && !tokens.at("WITHOUT", 1) &&
         !(tokens.at("ARRAY", 1) && !tokens.atAny({"(", "<"}, 2)) &&
         !(tokens.at("INTERVAL") && tokens.at("TO", 2));
}

std::optional<ast::Identifier> optionalArgumentName(TokenCursor& tokens) {
  if (!tokens.at("=>", 1)) return std::nullopt;
  ast::Identifier name = identifier(tokens);
  tokens.advance();
  return name;
}

std::optional<std::string> optionalComment(TokenCursor& tokens) {
  return optionalAfter(tokens, "COMMENT", stringValue);
}

ast::Property property(TokenCursor& tokens) {
  ast::Property node{identifier(tokens)};
  tokens.expect("=");
  if (!tokens.accept("DEFAULT")) node.value = expression(tokens);
  return node;
}

std::vector<ast::Property> optionalProperties(TokenCursor& tokens) {
  return tokens.accept("WITH") ? parenthesizedList(tokens, property) : std::vector<ast::Property>();
}

}  // namespace rubato::grammar
