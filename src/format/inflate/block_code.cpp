#include "format/inflate/block_code.h"

#include <algorithm>

namespace rubato::deflate {
namespace {

constexpr std::array<uint8_t, 256> kReversedBytes = [] {
  std::array<uint8_t, 256> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = __builtin_bitreverse8(static_cast<uint8_t>(i));
  return bytes;
}();

uint16_t reverseBits(uint64_t bits, uint32_t count) {
  return static_cast<uint16_t>((kReversedBytes[bits & 0xFF] << 8 | kReversedBytes[bits >> 8 & 0xFF]) >>
                               (16 - count));
}

// Tables are filled by rising code length. Each step repeats the entries so far, for one more bit of index.
template <typename Entry>
void doubleTable(Entry* table, uint32_t newBits) {
  const size_t half = size_t{1} << (newBits - 1);
  std::memcpy(table + half, table, half * sizeof(Entry));
}

// Code lengths are themselves coded, with three symbols for repeats. May write 138 bytes past `count`.
bool readLengths(const HuffmanCode& code, std::span<const uint8_t> input, size_t& position, size_t count,
                 uint8_t* lengths) {
  constexpr uint32_t kRepeatPrevious = 16;
  constexpr uint32_t kMaxStepBits = 14;
  constexpr SymbolRange kRepeats[] = {{3, 2}, {3, 3}, {11, 7}};
  size_t done = 0;
  while (done < count) {
    if (position > 8 * input.size()) return false;
    const uint64_t bits = peekBits(input.data(), position);
    uint32_t used = 0;
    while (done < count && used + kMaxStepBits <= kPeekedBits) {
      const auto [symbol, length] = code.decode(bits >> used);
      used += length;
      if (symbol < kRepeatPrevious) {
        lengths[done++] = static_cast<uint8_t>(symbol);
        continue;
      }
      if (symbol == HuffmanCode::kNoSymbol || (symbol == kRepeatPrevious && done == 0)) return false;
      const SymbolRange range = kRepeats[symbol - kRepeatPrevious];
      const size_t repeats = range.base + lowBits(bits >> used, range.extraBits);
      used += range.extraBits;
      std::memset(lengths + done, symbol == kRepeatPrevious ? lengths[done - 1] : 0, repeats);
      done += repeats;
    }
    position += used;
  }
  return done == count;
}

}  // namespace

bool HuffmanCode::assign(std::span<const uint8_t> lengths, uint32_t tableBits) {
  uint32_t next[kMaxLength + 1] = {};
  for (const uint8_t length : lengths) ++next[length];
  uint32_t code = 0;
  firstWord_[0] = 0;
  firstWord_[1] = static_cast<uint16_t>(next[0]);
  for (uint32_t length = 1; length <= kMaxLength; ++length) {
    firstCode_[length] = static_cast<uint16_t>(code * 2);
    code = code * 2 + next[length];
    firstWord_[length + 1] = static_cast<uint16_t>(firstWord_[length] + next[length]);
  }
  const bool isTrivial = next[1] <= 1 && next[0] + next[1] == lengths.size();
  if (code != 1 << kMaxLength && !isTrivial) return false;

  std::copy_n(firstWord_, std::size(next), next);
  for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    words_[next[lengths[symbol]]++].symbol = static_cast<uint16_t>(symbol);
  }
  tableBits_ = tableBits;
  table_[0] = 0;
  for (uint32_t length = 1; length <= kMaxLength; ++length) {
    if (length <= tableBits) doubleTable(table_, length);
    code = firstCode_[length];
    for (Word& word : std::span(words_ + firstWord_[length], words_ + firstWord_[length + 1])) {
      word.bits = reverseBits(code++, length);
      if (length <= tableBits) table_[word.bits] = static_cast<uint16_t>(word.symbol << 4 | length);
    }
  }
  return true;
}

HuffmanCode::Decoded HuffmanCode::decodeLong(uint64_t bits) const {
  const uint32_t code = reverseBits(bits, 16);
  for (uint32_t length = tableBits_ + 1; length <= kMaxLength; ++length) {
    const std::span<const Word> words = wordsOfLength(length);
    const uint32_t rank = (code >> (16 - length)) - firstCode_[length];
    if (rank < words.size()) return {words[rank].symbol, length};
  }
  return {kNoSymbol, 1};
}

bool BlockCode::assign(std::span<const uint8_t> literalLengths, std::span<const uint8_t> distanceLengths) {
  return literals_.assign(literalLengths, HuffmanCode::kMaxTableBits) &&
         distances_.assign(distanceLengths, 10);
}

void BlockCode::useFixed() {
  std::array<uint8_t, HuffmanCode::kMaxSymbols> literalLengths{};
  for (size_t symbol = 0; symbol < literalLengths.size(); ++symbol) {
    literalLengths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
  }
  std::array<uint8_t, 32> distanceLengths{};
  distanceLengths.fill(5);
  assign(literalLengths, distanceLengths);
}

bool BlockCode::read(std::span<const uint8_t> input, size_t& position) {
  constexpr uint8_t kOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  const uint64_t header = peekBits(input.data(), position);
  const size_t literalCount = 257 + lowBits(header, 5);
  const size_t distanceCount = 1 + lowBits(header >> 5, 5);
  const size_t lengthCodeCount = 4 + lowBits(header >> 10, 4);
  const uint64_t packed = peekBits(input.data(), position + 14);
  position += 14 + 3 * lengthCodeCount;
  if (literalCount > kEndOfBlock + 1 + kLengthSymbols || distanceCount >= kStopKind) return false;

  uint8_t lengthCodeLengths[std::size(kOrder)] = {};
  for (size_t i = 0; i < lengthCodeCount; ++i) lengthCodeLengths[kOrder[i]] = packed >> 3 * i & 7;
  HuffmanCode lengthCode;
  uint8_t lengths[HuffmanCode::kMaxSymbols + 32 + 138];
  return lengthCode.assign(lengthCodeLengths, 7) &&
         readLengths(lengthCode, input, position, literalCount + distanceCount, lengths) &&
         assign({lengths, literalCount}, {lengths + literalCount, distanceCount});
}

void BlockCode::buildTable() {
  // Every match length whose code and extra bits fit the index, by the number of those bits.
  struct Length {
    uint16_t bits;
    uint8_t value;
  };
  Length lengths[kTableBits][257];
  uint32_t lengthCounts[kTableBits] = {};

  // Counts of entries, and the sum of their tokens' bits.
  uint32_t literals = 0;
  uint32_t matches = 0;
  uint32_t tokenBits = 0;
  table_[0] = kUnknown;
  for (uint32_t size = 1; size <= kTableBits; ++size) {
    doubleTable(table_, size);
    literals *= 2;
    matches *= 2;
    tokenBits *= 2;
    for (const auto [symbol, bits] : literals_.wordsOfLength(size)) {
      if (symbol < kEndOfBlock) {
        table_[bits] = makeToken(size, kLiteralKind, symbol);
        ++literals;
        tokenBits += size;
      } else if (symbol > kEndOfBlock && symbol <= kEndOfBlock + kLengthSymbols) {
        const SymbolRange range = kLengths[symbol - kEndOfBlock - 1];
        const uint32_t total = size + range.extraBits;
        for (uint32_t extra = 0; total < kTableBits && extra >> range.extraBits == 0; ++extra) {
          lengths[total][lengthCounts[total]++] = {static_cast<uint16_t>(bits | extra << size),
                                                   static_cast<uint8_t>(range.base + extra)};
        }
      }
    }
    for (uint32_t lengthSize = 1; lengthSize < size; ++lengthSize) {
      const std::span<const Length> fitting(lengths[lengthSize], lengthCounts[lengthSize]);
      if (fitting.empty()) continue;
      for (const auto [symbol, bits] : distances_.wordsOfLength(size - lengthSize)) {
        const uint32_t kind = symbol + 1;
        if (kind >= kStopKind) break;
        const uint32_t total = size + kDistances[kind].extraBits;
        for (const Length length : fitting)
          table_[length.bits | bits << lengthSize] = makeToken(total, kind, length.value);
        matches += fitting.size();
        tokenBits += total * fitting.size();
      }
    }
  }

  // Compressed bits look random, so every entry is about as likely as any other.
  constexpr uint32_t kEntries = 1 << kTableBits;
  constexpr uint32_t kTypicalUnknownBits = 20;
  bitsPerToken_ =
      static_cast<float>(tokenBits + (kEntries - literals - matches) * kTypicalUnknownBits) / kEntries;
  matchShare_ = static_cast<float>(kEntries - literals) / kEntries;
}

}  // namespace rubato::deflate
