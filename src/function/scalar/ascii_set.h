#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rubato {

// A set of characters as a table.
class AsciiSet {
 public:
  constexpr AsciiSet with(std::string_view characters) const {
    AsciiSet larger = *this;
    for (const char c : characters) larger.members_[static_cast<uint8_t>(c)] = true;
    return larger;
  }

  bool contains(char c) const { return members_[static_cast<uint8_t>(c)]; }
  // How many characters at the start of the text are in the set.
  size_t prefixIn(std::string_view text) const {
    size_t size = 0;
    while (size < text.size() && contains(text[size])) ++size;
    return size;
  }
  bool covers(std::string_view text) const { return prefixIn(text) == text.size(); }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr AsciiSet kAsciiDigits = AsciiSet().with("0123456789");
inline constexpr AsciiSet kAsciiLetters =
    AsciiSet().with("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
inline constexpr AsciiSet kAsciiAlphanumerics = kAsciiLetters.with("0123456789");

}  // namespace rubato
