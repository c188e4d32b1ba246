#include "function/binary/spooky_hash.h"

#include <array>
#include <bit>

namespace rubato {
namespace {

constexpr uint64_t kFiller = 0xDEADBEEFDEADBEEF;
constexpr size_t kLanes = 12;
constexpr size_t kBlockBytes = kLanes * sizeof(uint64_t);

// Takes words from the front, with zeros for what is missing.
template <size_t kWords>
std::array<uint64_t, kWords> takeWords(std::string_view& bytes) {
  std::array<uint64_t, kWords> words{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(words.data()), sizeof words));
  return words;
}

using ShortState = std::array<uint64_t, 4>;

void absorbPair(std::string_view& bytes, uint64_t& first, uint64_t& second) {
  const auto words = takeWords<2>(bytes);
  first += words[0];
  second += words[1];
}

void mixShort(ShortState& h) {
  constexpr int kRotations[] = {50, 52, 30, 41, 54, 48, 38, 37, 62, 34, 5, 36};
#pragma unroll
  for (size_t i = 0; i < std::size(kRotations); ++i) {
    uint64_t& lane = h[(i + 2) % 4];
    lane = std::rotl(lane, kRotations[i]) + h[(i + 3) % 4];
    h[i % 4] ^= lane;
  }
}

void endShort(ShortState& h) {
  constexpr int kRotations[] = {15, 52, 26, 51, 28, 9, 47, 54, 32, 25, 63};
#pragma unroll
  for (size_t i = 0; i < std::size(kRotations); ++i) {
    uint64_t& source = h[(i + 2) % 4];
    uint64_t& target = h[(i + 3) % 4];
    target ^= source;
    source = std::rotl(source, kRotations[i]);
    target += source;
  }
}

uint64_t hashShort(std::string_view bytes) {
  const uint64_t size = bytes.size();
  ShortState h{0, 0, kFiller, kFiller};
  while (bytes.size() >= 16) {
    const bool wholeBlock = bytes.size() >= 32;
    absorbPair(bytes, h[2], h[3]);
    mixShort(h);
    if (wholeBlock) absorbPair(bytes, h[0], h[1]);
  }
  h[3] += size << 56;
  if (bytes.empty()) {
    h[2] += kFiller;
    h[3] += kFiller;
  }
  absorbPair(bytes, h[2], h[3]);
  endShort(h);
  return h[0];
}

using LongState = std::array<uint64_t, kLanes>;

void mixLong(LongState& h, const LongState& block) {
  constexpr int kRotations[] = {11, 32, 43, 31, 17, 28, 39, 57, 55, 54, 22, 46};
#pragma unroll
  for (size_t i = 0; i < kLanes; ++i) {
    h[i] += block[i];
    h[(i + 2) % kLanes] ^= h[(i + 10) % kLanes];
    h[(i + 11) % kLanes] ^= h[i];
    h[i] = std::rotl(h[i], kRotations[i]);
    h[(i + 11) % kLanes] += h[(i + 1) % kLanes];
  }
}

void endLong(LongState& h) {
  constexpr int kRotations[] = {44, 15, 34, 21, 38, 33, 10, 13, 38, 53, 42, 54};
#pragma unroll
  for (size_t i = 0; i < kLanes; ++i) {
    uint64_t& next = h[(i + 1) % kLanes];
    h[(i + 11) % kLanes] += next;
    h[(i + 2) % kLanes] ^= h[(i + 11) % kLanes];
    next = std::rotl(next, kRotations[i]);
  }
}

uint64_t hashLong(std::string_view bytes) {
  LongState h{0, 0, kFiller, 0, 0, kFiller, 0, 0, kFiller, 0, 0, kFiller};
  while (bytes.size() >= kBlockBytes) mixLong(h, takeWords<kLanes>(bytes));
  const uint64_t remainder = bytes.size();
  LongState last = takeWords<kLanes>(bytes);
  last.back() |= remainder << 56;
  for (size_t i = 0; i < kLanes; ++i) h[i] += last[i];
  for (int round = 0; round < 3; ++round) endLong(h);
  return h[0];
}

}  // namespace

uint64_t spookyHash64(std::string_view bytes) {
  return bytes.size() < 2 * kBlockBytes ? hashShort(bytes) : hashLong(bytes);
}

}  // namespace rubato
