#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "vector/string_view.h"

namespace rubato {

// A LIKE pattern, prepared. It is a list of segments with % between them: the first must match at the
// start, the last at the end, and each other one as early as it can, which is never worse than later.
// So nothing is tried twice, and a pattern without _ takes time linear in the text.
class LikePattern {
 public:
  // Throws INVALID_FUNCTION_ARGUMENT for a misused escape.
  LikePattern(std::string_view pattern, std::optional<std::string_view> escape);

  // The text must be followed by a buffer's padding.
  bool matches(std::string_view padded) const;
  void matchAll(std::span<const StringView> strings, uint8_t* results);

 private:
  // Some code points of any kind, then a text, which only a segment's last piece may lack.
  struct Piece {
    size_t skipped = 0;
    std::string text;
  };
  using Segment = std::vector<Piece>;

  void addPercent();
  void addUnderscore();
  std::string_view longestText() const;
  bool isOneTextAndPercent() const;

  // These return where the match ends, or for the last where it starts; npos if there is none.
  static size_t matchFrom(std::span<const Piece> pieces, std::string_view text, size_t begin);
  static size_t matchEarliest(const Segment& segment, std::string_view text, size_t begin);
  static size_t matchEnd(const Segment& segment, std::string_view text);

  std::vector<Segment> segments_;
  PodVector<uint32_t> candidates_;
};

}  // namespace rubato
