#include "sql/token_cursor.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/text.h"
#include "sql/limits.h"

namespace rubato::grammar {
namespace {

// Tokens that are wrong wherever they stand get a message of their own.
std::string_view lexicalFault(const Token& token) {
  switch (token.kind) {
    case TokenKind::kDigitName:
      return "identifiers must not start with a digit; surround the identifier with double quotes";
    case TokenKind::kBackquotedName:
      return "backquoted identifiers are not supported; use double quotes to quote identifiers";
    case TokenKind::kUnterminated:
      if (token.text.front() == '/') return "this comment is never closed";
      return token.text.front() == '"' || token.text.front() == '`' ? "this quoted identifier is never closed"
                                                                    : "this string is never closed";
    default:
      return {};
  }
}

// Text in another encoding would match nothing, without a word, and a stray character may be invisible.
void checkCharacters(const Token& token) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(token.text.data());
  for (size_t offset = 0; offset < token.text.size();) {
    utf8proc_int32_t codePoint = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(bytes + offset, token.text.size() - offset, &codePoint);
    if (size < 0)
      failAt(token.position, ErrorCode::kSyntaxError, "the text is not UTF-8; save it in that encoding");
    if (offset == 0 && size > 1) {
      failAt(token.position, ErrorCode::kSyntaxError,
             "the character '{}' (U+{:04X}) may stand only inside quotes", token.text.substr(0, size),
             codePoint);
    }
    offset += size;
  }
}

std::string keywordMeant(const Token& token, const std::vector<std::string_view>& spellings) {
  if (token.kind != TokenKind::kWord) return "";
  std::vector<std::string> keywords(spellings.begin(), spellings.end());
  // Almost anything is near to a symbol or a short word.
  std::erase_if(keywords,
                [&](const std::string& keyword) { return keyword.size() <= 3 || token.is(keyword); });
  return didYouMean(asciiUpper(token.text), keywords);
}

std::string listOf(const std::vector<std::string_view>& spellings) {
  std::vector<std::string> items;
  for (const std::string_view spelling : spellings) {
    const bool description = spelling.size() > 2 && spelling.front() == '<';
    items.push_back(description ? std::string(spelling) : fmt::format("'{}'", spelling));
  }
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  return list;
}

}  // namespace

TokenCursor::TokenCursor(std::string_view text) {
  Lexer lexer(text);
  do {
    checkCharacters(tokens_.emplace_back(lexer.next()));
  } while (tokens_.back().kind != TokenKind::kEnd);

  closers_.assign(tokens_.size(), tokens_.size() - 1);
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].is("(")) {
      open.push_back(i);
    } else if (tokens_[i].is(")") && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& TokenCursor::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool TokenCursor::atAny(Spellings spellings, size_t ahead) const {
  return std::ranges::any_of(spellings, [&](std::string_view spelling) { return at(spelling, ahead); });
}

bool TokenCursor::atSequence(Spellings spellings) const {
  size_t ahead = 0;
  return std::ranges::all_of(spellings, [&](std::string_view spelling) { return at(spelling, ahead++); });
}

size_t TokenCursor::pastParentheses(size_t ahead) const { return closers_[next_ + ahead] + 1 - next_; }

std::string_view TokenCursor::textSince(const Token& first) const {
  return {first.text.begin(), tokens_[next_ - 1].text.end()};
}

const Token& TokenCursor::advance() {
  const Token& token = peek();
  if (token.kind != TokenKind::kEnd) ++next_;
  tried_.clear();
  return token;
}

bool TokenCursor::accept(std::string_view spelling) { return acceptSequence({spelling}); }

bool TokenCursor::acceptSequence(Spellings spellings) {
  if (!atSequence(spellings)) {
    if (!at(*spellings.begin())) tried_.push_back(*spellings.begin());
    return false;
  }
  for (size_t i = 0; i < spellings.size(); ++i) advance();
  return true;
}

std::optional<std::string> TokenCursor::acceptAny(Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (accept(spelling)) return asciiLower(spelling);
  }
  return std::nullopt;
}

void TokenCursor::expect(std::string_view spelling) {
  if (!accept(spelling)) mismatch();
}

void TokenCursor::expectSequence(Spellings spellings) {
  for (const std::string_view spelling : spellings) expect(spelling);
}

std::string TokenCursor::expectAny(Spellings spellings) {
  std::optional<std::string> taken = acceptAny(spellings);
  if (!taken) mismatch();
  return *std::move(taken);
}

void TokenCursor::expectEnd() {
  if (peek().kind != TokenKind::kEnd) mismatch("<EOF>");
}

std::optional<size_t> TokenCursor::choosePhrase(std::span<const std::string_view> phrases) {
  std::string taken;
  for (size_t i = 0; i < phrases.size();) {
    const std::string_view phrase = phrases[i++];
    if (!phrase.starts_with(taken)) continue;
    const std::string_view word = phrase.substr(taken.size(), phrase.find(' ', taken.size()) - taken.size());
    if (!accept(word)) continue;
    taken.append(word).append(" ");
    i = 0;
  }
  if (taken.empty()) return std::nullopt;
  taken.pop_back();
  const auto whole = std::ranges::find(phrases, taken);
  if (whole == phrases.end()) mismatch();
  return whole - phrases.begin();
}

std::string TokenCursor::acceptPhrase(Spellings phrases) {
  const std::optional<size_t> index = choosePhrase(phrases);
  return index ? asciiLower(phrases.begin()[*index]) : "";
}

std::string TokenCursor::expectPhrase(Spellings phrases) {
  std::string taken = acceptPhrase(phrases);
  if (taken.empty()) mismatch();
  return taken;
}

void TokenCursor::mismatch(std::string_view wanted) {
  const Token& token = peek();
  if (const std::string_view fault = lexicalFault(token); !fault.empty()) {
    failAt(token.position, ErrorCode::kSyntaxError, "{}", fault);
  }
  std::string hint = keywordMeant(token, tried_);
  // In SELECT a FORM t, the misspelled keyword has been taken for an alias.
  if (hint.empty() && next_ > 0) hint = keywordMeant(tokens_[next_ - 1], tried_);
  if (!wanted.empty()) tried_.push_back(wanted);
  failAt(token.position, ErrorCode::kSyntaxError, "mismatched input '{}'. Expecting: {}{}",
         token.kind == TokenKind::kEnd ? "<EOF>" : token.text, listOf(tried_), hint);
}

Nesting::Nesting(TokenCursor& tokens, int levels)
    : tokens_(tokens), levels_(levels), outerDeepest_(tokens.deepest_) {
  tokens_.depth_ += levels_;
  tokens_.deepest_ = tokens_.depth_;
  check();
}

Nesting::~Nesting() {
  tokens_.depth_ -= levels_;
  tokens_.deepest_ = std::max(tokens_.deepest_, outerDeepest_);
}

void Nesting::wrap(int levels) {
  tokens_.deepest_ += levels;
  check();
}

void Nesting::check() const {
  if (tokens_.deepest_ > kMaxNesting) {
    failAt(tokens_.position(), ErrorCode::kSyntaxError, "statement is nested more than {} levels deep",
           kMaxNesting);
  }
}

}  // namespace rubato::grammar
