#pragma once

#include "function/utf8.h"

namespace rubato::json {

inline constexpr int32_t kReplacementCharacter = 0xFFFD;

inline int32_t highSurrogate(int32_t codePoint) { return 0xD800 + ((codePoint - 0x10000) >> 10); }
inline int32_t lowSurrogate(int32_t codePoint) { return 0xDC00 + (codePoint & 0x3FF); }
inline bool isSurrogatePair(int32_t high, int32_t low) {
  return high >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
}
inline int32_t joinSurrogates(int32_t high, int32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

// Visits a text's code points or, with `pairs`, its UTF-16 units.
inline void forEachUnit(std::string_view text, bool pairs, const auto& visit) {
  for (size_t at = 0; at < text.size(); at = utf8::next(text, at)) {
    const int32_t code = static_cast<uint8_t>(text[at]) < 0x80 ? text[at] : utf8::decode(text, at);
    if (code > 0xFFFF && pairs) {
      visit(highSurrogate(code));
      visit(lowSurrogate(code));
    } else {
      visit(code == utf8::kInvalid ? kReplacementCharacter : code);
    }
  }
}

// Java's String.hashCode.
inline uint32_t javaHash(std::string_view text) {
  uint32_t hash = 0;
  forEachUnit(text, true, [&](int32_t unit) { hash = 31 * hash + unit; });
  return hash;
}

}  // namespace rubato::json
