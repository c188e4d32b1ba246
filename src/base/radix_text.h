#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>

namespace rubato {

// Bytes as digits of 4, 5 or 6 bits, after RFC 4648.
template <size_t kBits>
class RadixText {
 public:
  static constexpr size_t kGroupBytes = std::lcm(kBits, 8) / 8;
  static constexpr size_t kGroupDigits = std::lcm(kBits, 8) / kBits;
  static constexpr uint8_t kNoDigit = 0xFF;

  // `aliases` are read as `digits` are, and never written.
  consteval explicit RadixText(std::string_view digits, std::string_view aliases = {}) : digits_(digits) {
    values_.fill(kNoDigit);
    for (const std::string_view alphabet : {digits, aliases}) {
      for (size_t i = 0; i < alphabet.size(); ++i) values_[alphabet[i]] = static_cast<uint8_t>(i);
    }
  }

  char digit(size_t value) const { return digits_[value % (size_t{1} << kBits)]; }
  uint8_t valueOf(char digit) const { return values_[static_cast<uint8_t>(digit)]; }

  // With the `=` that fill the last group.
  static size_t encodedSize(size_t bytes) { return (bytes + kGroupBytes - 1) / kGroupBytes * kGroupDigits; }
  // Nothing if no bytes give that many digits, padding apart.
  static std::optional<size_t> decodedSize(size_t digits) {
    return digits * kBits % 8 < kBits ? std::optional(digits * kBits / 8) : std::nullopt;
  }

  void encode(std::string_view bytes, char* out) const {
    for (; bytes.size() >= kGroupBytes; bytes.remove_prefix(kGroupBytes), out += kGroupDigits) {
      encodeGroup(bytes, kGroupBytes, out);
    }
    if (!bytes.empty()) encodeGroup(bytes, bytes.size(), out);
  }

  // False if something is not a digit.
  bool decode(std::string_view digits, char* out) const {
    bool valid = true;
    for (; digits.size() >= kGroupDigits; digits.remove_prefix(kGroupDigits), out += kGroupBytes) {
      valid &= decodeGroup(digits, kGroupDigits, out);
    }
    return decodeGroup(digits, digits.size(), out) && valid;
  }

 private:
  [[gnu::always_inline]] void encodeGroup(std::string_view bytes, size_t count, char* out) const {
    uint64_t group = 0;
    for (size_t i = 0; i < kGroupBytes; ++i)
      group = group << 8 | (i < count ? static_cast<uint8_t>(bytes[i]) : 0);
    for (size_t i = 0; i < kGroupDigits; ++i) {
      out[i] = i * kBits < count * 8 ? digit(group >> (kGroupDigits - 1 - i) * kBits) : '=';
    }
  }

  [[gnu::always_inline]] bool decodeGroup(std::string_view digits, size_t count, char* out) const {
    uint64_t group = 0;
    uint8_t seen = 0;
    for (size_t i = 0; i < kGroupDigits; ++i) {
      const uint8_t value = i < count ? valueOf(digits[i]) : 0;
      group = group << kBits | value;
      seen |= value;
    }
    for (size_t i = 0; i < count * kBits / 8; ++i)
      out[i] = static_cast<char>(group >> (kGroupBytes - 1 - i) * 8);
    return seen != kNoDigit;
  }

  std::string_view digits_;
  std::array<uint8_t, 256> values_{};
};

inline constexpr RadixText<4> kUpperHex("0123456789ABCDEF", "0123456789abcdef");
inline constexpr RadixText<4> kLowerHex("0123456789abcdef", "0123456789ABCDEF");
inline constexpr RadixText<5> kBase32("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567");
inline constexpr RadixText<6> kBase64("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
inline constexpr RadixText<6> kBase64Url("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

}  // namespace rubato
