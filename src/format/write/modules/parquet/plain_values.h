#pragma once

#include "base/big_endian.h"
#include "format/write/modules/parquet/chunk.h"
#include "vector/string_view.h"

// Values come as int64_t (booleans, integers and the bits of floating-point numbers, with the sign extended),
// as Int128 (decimals in bytes, and INT96) or as StringView.
namespace rubato::write_module {

inline void appendPlain(const Leaf& leaf, std::span<const int64_t> values, ByteSink& sink) {
  char* out = sink.room(values.size() * leaf.width);
  for (const int64_t value : values) {
    std::memcpy(out, &value, sizeof value);
    out += leaf.width;
  }
  sink.endAt(out);
}

inline void appendPlain(const Leaf& leaf, std::span<const Int128> values, ByteSink& sink) {
  char* out = sink.room(values.size() * leaf.width);
  for (const Int128 value : values) {
    if (leaf.stored == Stored::kInt96) {
      std::memcpy(out, &value, sizeof value);
    } else {
      writeBigEndian(static_cast<UInt128>(value) << 8 * (sizeof value - leaf.width), out);
    }
    out += leaf.width;
  }
  sink.endAt(out);
}

inline void appendPlain(const Leaf& /*leaf*/, std::span<const StringView> values, ByteSink& sink) {
  size_t bytes = 0;
  for (const StringView& text : values) bytes += sizeof(uint32_t) + text.size();
  char* out = sink.room(bytes);
  for (const StringView& text : values) {
    // It starts with its size, and a short text follows.
    std::memcpy(out, &text, sizeof text);
    if (!text.isInline()) std::memcpy(out + sizeof(uint32_t), text.data(), text.size());
    out += sizeof(uint32_t) + text.size();
  }
  sink.endAt(out);
}

// The least and greatest of some values.
template <typename T>
class Bounds {
 public:
  explicit Bounds(const Leaf& leaf) : leaf_(&leaf) {}

  void add(std::span<const T> values) {
    if (values.empty()) return;
    const T flipped = flippedBits();
    T min = ordered(values[0], flipped);
    T max = min;
    for (const T value : values) {
      min = std::min(min, ordered(value, flipped));
      max = std::max(max, ordered(value, flipped));
    }
    include(min, max);
  }

  void add(const Bounds& other) {
    if (other.range_) include(other.range_->first, other.range_->second);
  }

  // Nothing without values, with a NaN, and for INT96, which has no agreed order.
  std::optional<StoredBounds> stored() const {
    if (!range_ || leaf_->stored == Stored::kInt96) return std::nullopt;
    auto [min, max] = *range_;
    const T flipped = flippedBits();
    if (flipped != 0) {
      const T infinity = leaf_->stored == Stored::kFloat ? 0x7F80'0000 : 0x7FF0'0000'0000'0000;
      if (max > infinity || min < ~infinity) return std::nullopt;
      // Both zeros have to lie within the bounds. The negative one is ordered as -1.
      if (min == 0) min = -1;
      if (max == -1) max = 0;
    }
    const T ends[] = {ordered(min, flipped), ordered(max, flipped)};
    ByteSink bytes;
    appendPlain(*leaf_, ends, bytes);
    return StoredBounds{std::string(bytes.view().substr(0, leaf_->width)),
                        std::string(bytes.view().substr(leaf_->width))};
  }

 private:
  // With these flipped in a negative number, floating-point numbers sort as integers; and back.
  T flippedBits() const {
    return leaf_->stored == Stored::kFloat ? INT32_MAX : leaf_->stored == Stored::kDouble ? INT64_MAX : 0;
  }
  static T ordered(T value, T flipped) { return value < 0 ? value ^ flipped : value; }

  void include(T min, T max) {
    range_ =
        range_ ? std::pair(std::min(min, range_->first), std::max(max, range_->second)) : std::pair(min, max);
  }

  const Leaf* leaf_;
  std::optional<std::pair<T, T>> range_;
};

template <>
class Bounds<StringView> {
 public:
  explicit Bounds(const Leaf& /*leaf*/) {}

  void add(std::span<const StringView> values) {
    if (values.empty()) return;
    const StringView* min = values.data();
    const StringView* max = min;
    for (const StringView& text : values) {
      if (text < *min) [[unlikely]]
        min = &text;
      if (*max < text) [[unlikely]]
        max = &text;
    }
    include(min->view(), max->view());
  }

  void add(const Bounds& other) {
    if (other.range_) include(other.range_->first, other.range_->second);
  }

  std::optional<StoredBounds> stored() const {
    if (!range_) return std::nullopt;
    StoredBounds bounds{roundedDown(range_->first), roundedUp(range_->second)};
    bounds.minIsExact = bounds.min == range_->first;
    bounds.maxIsExact = bounds.max == range_->second;
    return bounds;
  }

 private:
  // Longer bounds are shortened, in a way that keeps UTF-8 valid.
  static constexpr size_t kLongestBound = 64;

  static bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

  static std::string roundedDown(const std::string& text) {
    size_t size = std::min(text.size(), kLongestBound);
    while (size > 0 && continuesCharacter(text[size])) --size;
    return text.substr(0, size);
  }

  static std::string roundedUp(const std::string& text) {
    for (size_t size = kLongestBound; size > 0 && text.size() > kLongestBound; --size) {
      const uint8_t last = text[size - 1];
      if (last < 0x7F || (last >= 0x80 && last < 0xBF && !continuesCharacter(text[size])))
        return text.substr(0, size - 1) + static_cast<char>(last + 1);
    }
    return text;
  }

  void include(std::string_view min, std::string_view max) {
    if (!range_) range_.emplace(min, max);
    if (min < range_->first) range_->first = min;
    if (max > range_->second) range_->second = max;
  }

  std::optional<std::pair<std::string, std::string>> range_;
};

}  // namespace rubato::write_module
