#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/int128.h"

namespace rubato::write_module {

// Growing bytes that are not cleared first, with room to store a little past their end.
class ByteSink {
 public:
  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.get(), size_}; }
  void clear() { size_ = 0; }

  // Where up to `count` more bytes go; endAt() then says how far they went.
  char* room(size_t count) {
    constexpr size_t kSlack = 32;
    if (size_ + count + kSlack > capacity_) {
      capacity_ = std::max(size_ + count + kSlack, 2 * capacity_);
      auto grown = std::make_unique_for_overwrite<char[]>(capacity_);
      if (size_ > 0) std::memcpy(grown.get(), bytes_.get(), size_);
      bytes_ = std::move(grown);
    }
    return bytes_.get() + size_;
  }
  void endAt(const char* end) { size_ = end - bytes_.get(); }

  void append(std::string_view bytes) { endAt(std::copy(bytes.begin(), bytes.end(), room(bytes.size()))); }
  // The low bytes of a number, the least first.
  void appendNumber(uint64_t number, size_t width) {
    std::memcpy(room(width), &number, sizeof number);
    size_ += width;
  }
  void appendVarint(uint64_t number) {
    for (; number >= 0x80; number >>= 7) appendNumber(number | 0x80, 1);
    appendNumber(number, 1);
  }

  // `width` bits of each, filled up with zeros to a multiple of eight values.
  void appendPacked(std::span<const uint16_t> values, uint32_t width) {
    char* out = room((values.size() / 8 + 1) * width);
    const auto four = [width](const uint16_t* v) {
      return v[0] | uint64_t{v[1]} << width | (v[2] | uint64_t{v[3]} << width) << 2 * width;
    };
    const auto eight = [&](const uint16_t* v) {
      const UInt128 bits = four(v) | UInt128{four(v + 4)} << 4 * width;
      std::memcpy(out, &bits, sizeof bits);
      out += width;
    };
    size_t done = 0;
    for (; done + 8 <= values.size(); done += 8) eight(&values[done]);
    if (done < values.size()) {
      uint16_t last[8] = {};
      std::copy(values.begin() + done, values.end(), last);
      eight(last);
    }
    endAt(out);
  }

  // Parquet's mix of runs and packed groups.
  void appendHybrid(std::span<const uint16_t> values, uint32_t width) {
    constexpr size_t kStride = 16;
    const auto repeats = [&](size_t at, uint16_t value) {
      uint64_t words[kStride / 4];
      std::memcpy(words, &values[at], sizeof words);
      const uint64_t same = value * 0x0001'0001'0001'0001ULL;
      return ((words[0] ^ same) | (words[1] ^ same) | (words[2] ^ same) | (words[3] ^ same)) == 0;
    };
    size_t done = 0;
    for (size_t at = 0; at + kStride <= values.size();) {
      const uint16_t value = values[at];
      if (!repeats(at, value)) {
        at += 8;
        continue;
      }
      appendGroups(values.subspan(done, at - done), width);
      done = at;
      while (done + kStride <= values.size() && repeats(done, value)) done += kStride;
      while (done < values.size() && values[done] == value) ++done;
      appendVarint((done - at) << 1);
      appendNumber(value, (width + 7) / 8);
      at = done;
    }
    appendGroups(values.subspan(done), width);
  }

 private:
  void appendGroups(std::span<const uint16_t> values, uint32_t width) {
    // What a header of one byte can count.
    constexpr size_t kMostValues = 63 * 8;
    while (!values.empty()) {
      const size_t count = std::min(values.size(), kMostValues);
      appendVarint((count + 7) / 8 << 1 | 1);
      appendPacked(values.first(count), width);
      values = values.subspan(count);
    }
  }

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Writes a struct in Thrift's compact protocol. Fields come in the order of their ids, at most 15 apart.
class ThriftWriter {
 public:
  enum Kind : uint8_t {
    kTrue = 1,
    kFalse = 2,
    kByte = 3,
    kInt32 = 5,
    kInt64 = 6,
    kBinary = 8,
    kList = 9,
    kStruct = 12
  };
  // In place of an id, for an element of a list.
  static constexpr int kElement = 0;

  explicit ThriftWriter(ByteSink& out) : out_(out) {}

  ThriftWriter& boolean(int id, bool value) {
    id == kElement ? out_.appendNumber(value ? kTrue : kFalse, 1) : heading(id, value ? kTrue : kFalse);
    return *this;
  }
  ThriftWriter& byte(int id, uint8_t value) {
    heading(id, kByte);
    out_.appendNumber(value, 1);
    return *this;
  }
  ThriftWriter& int32(int id, int64_t value) { return integer(id, kInt32, value); }
  ThriftWriter& int64(int id, int64_t value) { return integer(id, kInt64, value); }
  ThriftWriter& binary(int id, std::string_view bytes) {
    heading(id, kBinary);
    out_.appendVarint(bytes.size());
    out_.append(bytes);
    return *this;
  }
  // The elements follow.
  ThriftWriter& list(int id, Kind kind, size_t size) {
    heading(id, kList);
    out_.appendNumber(std::min<size_t>(size, 15) << 4 | kind, 1);
    if (size >= 15) out_.appendVarint(size);
    return *this;
  }
  ThriftWriter& begin(int id) {
    heading(id, kStruct);
    lastIds_.push_back(0);
    return *this;
  }
  // Also of the outermost struct.
  ThriftWriter& end() {
    out_.appendNumber(0, 1);
    lastIds_.pop_back();
    return *this;
  }

 private:
  void heading(int id, Kind kind) {
    if (id != kElement) out_.appendNumber((id - std::exchange(lastIds_.back(), id)) << 4 | kind, 1);
  }
  // None is negative.
  ThriftWriter& integer(int id, Kind kind, int64_t value) {
    heading(id, kind);
    out_.appendVarint(value << 1);
    return *this;
  }

  ByteSink& out_;
  std::vector<int> lastIds_{0};
};

}  // namespace rubato::write_module
