#pragma once

#include <xxhash.h>

#include <deque>
#include <string>
#include <vector>

#include "base/int128.h"
#include "vector/string_view.h"

namespace rubato::write_module {

// Numbers the distinct values of a column chunk. T is int64_t, Int128 or StringView.
template <typename T>
class Dictionary {
 public:
  static constexpr uint32_t kFull = UINT32_MAX;

  const std::vector<T>& entries() const { return entries_; }
  size_t bytes() const { return bytes_ + slots_.size() * sizeof(uint32_t); }

  // kFull if there is no room for a new value.
  uint32_t codeOf(const T& value) {
    for (size_t slot = hash(value) >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
      const uint32_t code = slots_[slot];
      if (code == kFull) [[unlikely]]
        return add(value, slot);
      if (entries_[code] == value) [[likely]]
        return code;
    }
  }

 private:
  static constexpr size_t kMostEntries = 1 << 16;
  static constexpr size_t kMostBytes = 1 << 20;
  static constexpr uint32_t kFirstBits = 8;

  // The high bits are the good ones.
  static uint64_t mix(uint64_t low, uint64_t high) {
    const uint64_t word = low * 0x9E3779B97F4A7C15ULL + high;
    return (word ^ word >> 32) * 0xD6E8FEB86659FD93ULL;
  }
  static uint64_t hash(int64_t value) { return mix(value, 0); }
  static uint64_t hash(Int128 value) { return mix(value, value >> 64); }
  static uint64_t hash(const StringView& text) {
    return text.isInline() ? mix(text.head(), text.tail()) : XXH3_64bits(text.data(), text.size());
  }

  [[gnu::noinline]] uint32_t add(T value, size_t slot) {
    size_t size = sizeof value;
    if constexpr (std::is_same_v<T, StringView>) size = value.size() + sizeof(uint32_t);
    if (entries_.size() == kMostEntries || bytes_ + size > kMostBytes) return kFull;
    if constexpr (std::is_same_v<T, StringView>) {
      if (!value.isInline()) value = StringView(texts_.emplace_back(value.view()));
    }
    bytes_ += size;
    slots_[slot] = entries_.size();
    entries_.push_back(value);
    if (entries_.size() * 4 > slots_.size()) grow();
    return entries_.size() - 1;
  }

  // A sparse table, since a second probe is a mispredicted branch.
  void grow() {
    --shift_;
    slots_.assign(2 * slots_.size(), kFull);
    for (uint32_t code = 0; code < entries_.size(); ++code) {
      size_t slot = hash(entries_[code]) >> shift_;
      while (slots_[slot] != kFull) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = code;
    }
  }

  std::vector<T> entries_;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(1 << kFirstBits, kFull);
  uint32_t shift_ = 64 - kFirstBits;
  size_t bytes_ = 0;
  std::deque<std::string> texts_;
};

}  // namespace rubato::write_module
