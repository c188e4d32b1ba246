#include "function/binary/utf8_repair.h"

#include <bit>

#include "function/utf8.h"

namespace rubato::utf8 {
namespace {

// Whether two bytes start neither an overlong form nor one beyond U+10FFFF.
bool canStartSequence(uint8_t first, uint8_t second) {
  if (first == 0xE0) return second >= 0xA0;
  if (first == 0xF0) return second >= 0x90;
  if (first == 0xF4) return second < 0x90;
  return first >= 0xC2 && first < 0xF4;
}

struct Sequence {
  size_t size;
  bool valid;
};

// The first byte is not ASCII.
Sequence firstSequence(std::string_view bytes, BrokenSequence extent) {
  constexpr size_t kLongestAnnounced = 6;
  const auto first = static_cast<uint8_t>(bytes[0]);
  const size_t announced = std::countl_one(first);
  size_t size = 1;
  while (size < std::min(announced, bytes.size()) && isContinuation(bytes[size])) ++size;
  if (size == 1 || announced > kLongestAnnounced) return {1, false};
  const auto second = static_cast<uint8_t>(bytes[1]);
  if (!canStartSequence(first, second)) return {extent == BrokenSequence::kAsInJava ? 1 : size, false};
  const bool isSurrogate = first == 0xED && second >= 0xA0;
  return {size, size == announced && !isSurrogate};
}

}  // namespace

void appendRepaired(std::string& out, std::string_view bytes, std::string_view replacement,
                    BrokenSequence extent) {
  size_t copied = 0;
  for (size_t i = 0; i < bytes.size();) {
    const auto [size, valid] =
        static_cast<uint8_t>(bytes[i]) < 0x80 ? Sequence{1, true} : firstSequence(bytes.substr(i), extent);
    if (!valid) {
      out.append(bytes, copied, i - copied).append(replacement);
      copied = i + size;
    }
    i += size;
  }
  out.append(bytes, copied);
}

}  // namespace rubato::utf8
