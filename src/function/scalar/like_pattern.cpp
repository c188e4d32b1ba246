#include "function/scalar/like_pattern.h"

#include "base/error.h"
#include "function/scalar/substring_search.h"
#include "function/utf8.h"

namespace rubato {
namespace {

constexpr size_t kNoMatch = std::string_view::npos;

size_t skipForward(std::string_view text, size_t offset, size_t codePoints) {
  for (; codePoints > 0; --codePoints) {
    if (offset == text.size()) return kNoMatch;
    offset = utf8::next(text, offset);
  }
  return offset;
}

// Up to eight bytes of a text, to compare in one step.
class ShortText {
 public:
  static constexpr size_t kMaxSize = sizeof(uint64_t);

  explicit ShortText(std::string_view text) {
    std::memcpy(&bytes_, text.data(), text.size());
    std::memset(&mask_, 0xFF, text.size());
  }

  bool isAt(const char* padded) const {
    uint64_t word = 0;
    std::memcpy(&word, padded, sizeof word);
    return (word & mask_) == bytes_;
  }

 private:
  uint64_t bytes_ = 0;
  uint64_t mask_ = 0;
};

// As selectMayContain, for a text at the start or at the end. Up to eight bytes, it is exact.
uint32_t selectAnchored(std::span<const StringView> strings, std::string_view text, bool atEnd,
                        uint32_t* rows) {
  const size_t size = std::min(text.size(), ShortText::kMaxSize);
  const ShortText edge(text.substr(atEnd ? text.size() - size : 0, size));
  uint32_t count = 0;
  for (uint32_t row = 0; row < strings.size(); ++row) {
    const std::string_view string = strings[row].view();
    const size_t offset = atEnd ? string.size() - std::min(size, string.size()) : 0;
    rows[count] = row;
    count += static_cast<uint32_t>(string.size() >= text.size()) & edge.isAt(string.data() + offset);
  }
  return count;
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, std::optional<std::string_view> escape)
    : segments_{Segment(1)} {
  if (escape && (escape->empty() || utf8::next(*escape, 0) != escape->size())) {
    fail(ErrorCode::kInvalidFunctionArgument, "Escape string must be a single character");
  }
  const auto take = [&] {
    const std::string_view character = pattern.substr(0, pattern.empty() ? 0 : utf8::next(pattern, 0));
    pattern.remove_prefix(character.size());
    return character;
  };
  while (!pattern.empty()) {
    std::string_view character = take();
    if (character == escape) {
      character = take();
      if (character != "%" && character != "_" && character != escape) {
        fail(ErrorCode::kInvalidFunctionArgument,
             "Escape character must be followed by '%', '_' or the escape character itself");
      }
    } else if (character == "%" || character == "_") {
      character == "%" ? addPercent() : addUnderscore();
      continue;
    }
    segments_.back().back().text += character;
  }
}

void LikePattern::addPercent() {
  const Piece& first = segments_.back().front();
  const bool followsPercent = segments_.size() > 1 && first.skipped == 0 && first.text.empty();
  if (!followsPercent) segments_.emplace_back(1);
}

void LikePattern::addUnderscore() {
  Segment& segment = segments_.back();
  if (!segment.back().text.empty()) segment.emplace_back();
  ++segment.back().skipped;
}

std::string_view LikePattern::longestText() const {
  std::string_view longest;
  for (const Segment& segment : segments_) {
    for (const Piece& piece : segment) {
      if (piece.text.size() > longest.size()) longest = piece.text;
    }
  }
  return longest;
}

size_t LikePattern::matchFrom(std::span<const Piece> pieces, std::string_view text, size_t begin) {
  for (const Piece& piece : pieces) {
    begin = skipForward(text, begin, piece.skipped);
    if (begin == kNoMatch || !text.substr(begin).starts_with(piece.text)) return kNoMatch;
    begin += piece.text.size();
  }
  return begin;
}

size_t LikePattern::matchEarliest(const Segment& segment, std::string_view text, size_t begin) {
  const Piece& first = segment.front();
  begin = skipForward(text, begin, first.skipped);
  while (begin != kNoMatch && (begin = findSubstring(text, first.text, begin)) != kNoMatch) {
    const size_t end = matchFrom(std::span(segment).subspan(1), text, begin + first.text.size());
    if (end != kNoMatch) return end;
    ++begin;
  }
  return kNoMatch;
}

size_t LikePattern::matchEnd(const Segment& segment, std::string_view text) {
  for (auto piece = segment.rbegin(); piece != segment.rend(); ++piece) {
    if (!text.ends_with(piece->text)) return kNoMatch;
    text.remove_suffix(piece->text.size());
    for (size_t i = 0; i < piece->skipped; ++i) {
      if (text.empty()) return kNoMatch;
      text = text.substr(0, utf8::previous(text, text.size()));
    }
  }
  return text.size();
}

bool LikePattern::matches(std::string_view padded) const {
  size_t begin = matchFrom(segments_.front(), padded, 0);
  if (segments_.size() == 1) return begin == padded.size();
  for (size_t i = 1; i + 1 < segments_.size() && begin != kNoMatch; ++i) {
    begin = matchEarliest(segments_[i], padded, begin);
  }
  return begin != kNoMatch && matchEnd(segments_.back(), padded.substr(begin)) != kNoMatch;
}

// A pass without branches looks for one text of the pattern; only the strings that it keeps are matched.
void LikePattern::matchAll(std::span<const StringView> strings, uint8_t* results) {
  const std::string_view longest = longestText();
  if (longest.empty()) {
    for (size_t row = 0; row < strings.size(); ++row) results[row] = matches(strings[row].view());
    return;
  }
  const Piece& first = segments_.front().front();
  const bool isPrefix = first.skipped == 0 && longest.data() == first.text.data();
  const bool isSuffix = longest.data() == segments_.back().back().text.data();
  uint32_t* rows = candidates_.resize(strings.size());
  const uint32_t count = isPrefix || isSuffix ? selectAnchored(strings, longest, !isPrefix, rows)
                                              : selectMayContain(strings, longest, rows);
  const bool settled =
      (isPrefix || isSuffix) && isOneTextAndPercent() && longest.size() <= ShortText::kMaxSize;
  std::memset(results, 0, strings.size());
  for (const uint32_t row : candidates_.first(count)) results[row] = settled || matches(strings[row].view());
}

bool LikePattern::isOneTextAndPercent() const {
  const auto isPlain = [](const Segment& segment) { return segment.size() == 1 && segment[0].skipped == 0; };
  return segments_.size() == 2 && isPlain(segments_[0]) && isPlain(segments_[1]) &&
         (segments_[0][0].text.empty() || segments_[1][0].text.empty());
}

}  // namespace rubato
