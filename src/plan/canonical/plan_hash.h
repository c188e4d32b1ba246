#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rubato {

// 128 bits of XXH3: the same in every run and on every machine. Sums of hashes stand for multisets.
struct PlanHash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const PlanHash&) const = default;
  PlanHash& operator+=(const PlanHash& other) {
    low += other.low;
    high += other.high;
    return *this;
  }
  friend PlanHash operator+(PlanHash a, const PlanHash& b) { return a += b; }

  // 32 hexadecimal digits.
  std::string toString() const;

  struct Bucket {
    size_t operator()(const PlanHash& hash) const { return hash.low; }
  };
};

PlanHash hashText(std::string_view text);
PlanHash hashList(std::span<const PlanHash> parts);
// These ignore the order, and the second also repeats.
PlanHash hashBag(std::vector<PlanHash> parts);
PlanHash hashSet(std::vector<PlanHash> parts);

// A list of hashes, texts, integers and enumerators.
template <typename... Parts>
PlanHash hashParts(const Parts&... parts) {
  const auto widened = []<typename Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, PlanHash>) {
      return part;
    } else if constexpr (std::is_convertible_v<Part, std::string_view>) {
      return hashText(part);
    } else {
      static_assert(std::is_integral_v<Part> || std::is_enum_v<Part>);
      return PlanHash{static_cast<uint64_t>(part)};
    }
  };
  const PlanHash list[] = {widened(parts)...};
  return hashList(list);
}

}  // namespace rubato
