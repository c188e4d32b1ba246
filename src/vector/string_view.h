#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace rubato {

// A string in 16 bytes: its size, then either all of up to 12 bytes padded with zeros, or the first
// four bytes and a pointer. It does not own what it points to.
class StringView {
 public:
  static constexpr uint32_t kInlineSize = 12;

  StringView() = default;
  StringView(const char* data, uint32_t size) : head_(size), tail_(0) {
    if (size <= kInlineSize) {
      if (size > 0) std::memcpy(reinterpret_cast<char*>(this) + 4, data, size);
    } else {
      *this = fromPadded(data, size);
    }
  }
  explicit StringView(std::string_view text) : StringView(text.data(), static_cast<uint32_t>(text.size())) {}

  // Without branches, for text followed by at least 12 readable bytes, as in any Buffer.
  static StringView fromPadded(const char* data, uint32_t size) {
    uint32_t prefix = 0;
    uint64_t rest = 0;
    std::memcpy(&prefix, data, 4);
    std::memcpy(&rest, data + 4, 8);
    const uint32_t kept = std::min(size, kInlineSize);
    StringView view;
    view.head_ = size | uint64_t{prefix & kPrefixMasks[kept]} << 32;
    view.tail_ = size <= kInlineSize ? rest & kRestMasks[kept] : reinterpret_cast<uintptr_t>(data);
    return view;
  }

  uint32_t size() const { return static_cast<uint32_t>(head_); }
  bool isInline() const { return size() <= kInlineSize; }
  // Short strings live in this object, so the pointer is good only as long as it is.
  const char* data() const [[clang::lifetimebound]] {
    return isInline() ? reinterpret_cast<const char*>(this) + 4 : __builtin_bit_cast(const char*, tail_);
  }
  std::string_view view() const [[clang::lifetimebound]] { return {data(), size()}; }

  // The two halves as integers. Together they identify an inline string.
  uint64_t head() const { return head_; }
  uint64_t tail() const { return tail_; }

  bool operator==(const StringView& other) const {
    return head_ == other.head_ &&
           (tail_ == other.tail_ || (!isInline() && std::memcmp(data(), other.data(), size()) == 0));
  }
  // By unsigned bytes, which for UTF-8 is by code point.
  int compare(const StringView& other) const {
    const uint32_t prefix = __builtin_bswap32(head_ >> 32);
    const uint32_t otherPrefix = __builtin_bswap32(other.head_ >> 32);
    if (prefix != otherPrefix) return prefix < otherPrefix ? -1 : 1;
    return view().compare(other.view());
  }
  bool operator<(const StringView& other) const { return compare(other) < 0; }

 private:
  static constexpr uint32_t kPrefixMasks[] = {0,   0xFF, 0xFFFF, 0xFFFFFF, ~0U, ~0U, ~0U,
                                              ~0U, ~0U,  ~0U,    ~0U,      ~0U, ~0U};
  static constexpr uint64_t kRestMasks[] = {0,           0,           0,           0,           0,
                                            ~0ULL >> 56, ~0ULL >> 48, ~0ULL >> 40, ~0ULL >> 32, ~0ULL >> 24,
                                            ~0ULL >> 16, ~0ULL >> 8,  ~0ULL};

  // Left uninitialized by default, as an integer is; StringView{} is the empty string.
  uint64_t head_;
  uint64_t tail_;
};

static_assert(sizeof(StringView) == 16);

}  // namespace rubato
