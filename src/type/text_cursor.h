#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rubato {

constexpr bool isAsciiDigit(char c) { return c >= '0' && c <= '9'; }

// Takes pieces off the front of a text.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  void skip(size_t bytes) { rest_.remove_prefix(bytes); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    skip(1);
    return true;
  }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    skip(word.size());
    return true;
  }
  bool takeInAnyCase(std::string_view word) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c | ' ' : c; };
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower, lower)) return false;
    skip(word.size());
    return true;
  }
  // Takes a sign if there is one, and says whether it is a minus.
  bool takeSign() { return !take('+') && take('-'); }
  std::string_view takeDigits(size_t most = SIZE_MAX) {
    size_t count = 0;
    while (count < std::min(most, rest_.size()) && isAsciiDigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, count);
    skip(count);
    return digits;
  }
  // Takes all the digits there are.
  std::optional<int64_t> takeNumber(size_t minDigits, size_t maxDigits) {
    const std::string_view digits = takeDigits();
    if (digits.size() < minDigits || digits.size() > maxDigits) return std::nullopt;
    return valueOf(digits);
  }
  // Leaves any further digits.
  std::optional<int64_t> takeUpTo(size_t maxDigits) {
    const std::string_view digits = takeDigits(maxDigits);
    return digits.empty() ? std::nullopt : std::optional(valueOf(digits));
  }

  // The digits after a point, in units of the last of so many places. Further ones are dropped.
  static int64_t fractionOf(std::string_view digits, size_t places) {
    int64_t number = valueOf(digits.substr(0, places));
    for (size_t i = digits.size(); i < places; ++i) number *= 10;
    return number;
  }

 private:
  static int64_t valueOf(std::string_view digits) {
    int64_t number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return number;
  }

  std::string_view rest_;
};

}  // namespace rubato
