#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace rubato::grammar {

// The parser's place in a statement. It never goes back, so parsing takes linear time and an error is
// at the first token that nothing could take. It notes what was tried there, for the message.
class TokenCursor {
 public:
  using Spellings = std::initializer_list<std::string_view>;

  explicit TokenCursor(std::string_view text);

  // These only look.
  const Token& peek(size_t ahead = 0) const;
  SourcePosition position() const { return peek().position; }
  bool at(std::string_view spelling, size_t ahead = 0) const { return peek(ahead).is(spelling); }
  bool atAny(Spellings spellings, size_t ahead = 0) const;
  bool atSequence(Spellings spellings) const;
  // How far ahead the token is that follows the parentheses opened `ahead`.
  size_t pastParentheses(size_t ahead) const;
  // The text from a token that has been taken to the end of the last one taken.
  std::string_view textSince(const Token& first) const;

  const Token& advance();
  bool accept(std::string_view spelling);
  // All of them or none.
  bool acceptSequence(Spellings spellings);
  // The one taken, in lower case.
  std::optional<std::string> acceptAny(Spellings spellings);
  void expect(std::string_view spelling);
  void expectSequence(Spellings spellings);
  std::string expectAny(Spellings spellings);
  void expectEnd();

  // A phrase is keywords with spaces between. These take the longest that is next; a phrase that has been
  // begun must be finished.
  std::optional<size_t> choosePhrase(std::span<const std::string_view> phrases);
  // The one taken, in lower case, or "".
  std::string acceptPhrase(Spellings phrases);
  std::string expectPhrase(Spellings phrases);

  // Refuses the next token. `wanted` describes one more thing that could stand there: "<expression>".
  [[noreturn]] void mismatch(std::string_view wanted = {});

  int32_t newParameter() { return parameters_++; }
  int32_t parameterCount() const { return parameters_; }

 private:
  friend class Nesting;

  std::vector<Token> tokens_;
  // For each opening parenthesis, the index of the token that closes it, or of the end.
  std::vector<size_t> closers_;
  size_t next_ = 0;
  std::vector<std::string_view> tried_;
  int32_t parameters_ = 0;
  int depth_ = 0;
  // The depth of the deepest leaf so far, under the innermost Nesting.
  int deepest_ = 0;
};

// Lives while one subtree is parsed, and refuses a tree higher than kMaxNesting.
class Nesting {
 public:
  explicit Nesting(TokenCursor& tokens, int levels = 1);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();

  // What has been parsed so far has gained a parent, as in a + b + c.
  void wrap(int levels = 1);

 private:
  void check() const;

  TokenCursor& tokens_;
  int levels_;
  int outerDeepest_;
};

}  // namespace rubato::grammar
