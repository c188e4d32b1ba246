#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace rubato::deflate {

// This many bits of what peekBits returns are input.
inline constexpr uint32_t kPeekedBits = 57;

inline uint64_t peekBits(const uint8_t* input, size_t position) {
  uint64_t word = 0;
  std::memcpy(&word, input + position / 8, sizeof word);
  return word >> position % 8;
}

constexpr uint64_t lowBits(uint64_t bits, uint32_t count) { return bits & ((uint64_t{1} << count) - 1); }

// Hides a value from the optimizer, where it would choose slower instructions.
template <typename T>
T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// A literal, a whole match, or the end of a block. From the lowest bit: the number of input bits that it
// takes (19 bits), its kind (5) and its value (8). A match's kind is its distance symbol plus one, and its
// value its length less three; the low bits of its distance are the last of its input bits.
using Token = uint32_t;

inline constexpr uint32_t kKindShift = 19;
inline constexpr uint32_t kValueShift = 24;
inline constexpr uint32_t kMaxTokenBits = 48;
inline constexpr uint32_t kMinMatch = 3;

inline constexpr uint32_t kLiteralKind = 0;
// With the value 0, the end of the block; with 1, bits that mean nothing.
inline constexpr uint32_t kStopKind = 31;

constexpr Token makeToken(uint32_t bits, uint32_t kind, uint32_t value) {
  return bits | kind << kKindShift | value << kValueShift;
}
constexpr uint32_t bitsOf(Token token) { return token & ((1 << kKindShift) - 1); }
constexpr uint32_t kindOf(Token token) { return token >> kKindShift & 31; }
constexpr uint32_t valueOf(Token token) { return token >> kValueShift; }

// The sum of a starting position and the tokens since. Its bitsOf is a position in the input, and two
// successive marks differ by a token.
using Mark = uint32_t;

// Successive tokens of one block.
struct TokenList {
  // One before each token, and one after the last. Followed by 64 that may be read.
  std::span<const Mark> marks;
  // Null, or for each token 32 bits of input: from its start, or up to its end if it is longer than that.
  const uint32_t* windows = nullptr;

  size_t size() const { return marks.size() - 1; }
  TokenList from(size_t first) const { return {marks.subspan(first), windows ? windows + first : nullptr}; }
};

// The numbers that a symbol stands for: the base plus its extra bits.
struct SymbolRange {
  uint32_t base;
  uint32_t extraBits;
};

// By kind. A stop has a distance that no output reaches, so the check of distances also finds stops.
inline constexpr std::array<SymbolRange, 32> kDistances = [] {
  std::array<SymbolRange, 32> ranges{};
  for (uint32_t kind = 1, base = 1; kind < kStopKind; ++kind) {
    ranges[kind] = {base, kind <= 4 ? 0 : (kind - 3) / 2};
    base += 1 << ranges[kind].extraBits;
  }
  ranges[kStopKind] = {~uint32_t{0}, 0};
  return ranges;
}();

// A canonical Huffman code.
class HuffmanCode {
 public:
  static constexpr uint32_t kMaxLength = 15;
  static constexpr uint32_t kMaxSymbols = 288;
  static constexpr uint32_t kMaxTableBits = 11;
  static constexpr uint16_t kNoSymbol = kMaxSymbols - 1;

  struct Decoded {
    uint32_t symbol;
    uint32_t length;
  };
  struct Word {
    uint16_t symbol;
    // In the order of the input, first bit lowest.
    uint16_t bits;
  };

  // Returns false unless the lengths make a complete code, or one of at most a single one-bit word.
  bool assign(std::span<const uint8_t> lengths, uint32_t tableBits);

  // Ordered by symbol.
  std::span<const Word> wordsOfLength(uint32_t length) const {
    return {words_ + firstWord_[length], words_ + firstWord_[length + 1]};
  }

  Decoded decode(uint64_t bits) const {
    const uint32_t entry = table_[lowBits(bits, tableBits_)];
    if (entry == 0) [[unlikely]] {
      return decodeLong(bits);
    }
    return {entry >> 4, entry & 15};
  }

 private:
  Decoded decodeLong(uint64_t bits) const;

  uint32_t tableBits_;
  uint16_t firstWord_[kMaxLength + 2];
  uint16_t firstCode_[kMaxLength + 1];
  Word words_[kMaxSymbols];
  uint16_t table_[1 << kMaxTableBits];
};

// The two codes of a block, and a table that gives most whole tokens in one step.
class BlockCode {
 public:
  static constexpr uint32_t kTableBits = 12;
  // In the table, for a token that it cannot tell. It claims more bits than a peek gives.
  static constexpr Token kUnknown = makeToken(63, 0, 0);

  void useFixed();
  // Reads the description that starts at bit `position`, and moves past it. Returns false if it is damaged.
  bool read(std::span<const uint8_t> input, size_t& position);

  Token decode(uint64_t bits) const;

  void buildTable();
  // By the next kTableBits bits of input.
  const Token* table() const { return table_; }
  // As the code lengths imply them. Both need the table.
  float bitsPerToken() const { return bitsPerToken_; }
  float matchShare() const { return matchShare_; }

 private:
  static constexpr uint32_t kEndOfBlock = 256;
  static constexpr uint32_t kLengthSymbols = 29;

  // By symbol after the end of block, as lengths less three.
  static constexpr std::array<SymbolRange, 32> kLengths = [] {
    std::array<SymbolRange, 32> ranges{};
    for (uint32_t symbol = 0, base = 0; symbol < kLengthSymbols - 1; ++symbol) {
      ranges[symbol] = {base, symbol < 8 ? 0 : symbol / 4 - 1};
      base += 1 << ranges[symbol].extraBits;
    }
    ranges[kLengthSymbols - 1] = {255, 0};
    return ranges;
  }();

  bool assign(std::span<const uint8_t> literalLengths, std::span<const uint8_t> distanceLengths);

  alignas(64) Token table_[1 << kTableBits];
  HuffmanCode literals_;
  HuffmanCode distances_;
  float bitsPerToken_;
  float matchShare_;
};

// Decodes a distance even for a literal, since a branch between the two could not be predicted.
[[gnu::always_inline]] inline Token BlockCode::decode(uint64_t bits) const {
  const HuffmanCode::Decoded first = literals_.decode(bits);
  const uint32_t isMatch = -static_cast<uint32_t>(first.symbol >= kEndOfBlock);
  const uint32_t lengthSymbol = (first.symbol - kEndOfBlock - 1) & isMatch;
  if (lengthSymbol >= kLengthSymbols) [[unlikely]] {
    return makeToken(first.length, kStopKind, first.symbol != kEndOfBlock);
  }
  const SymbolRange length = kLengths[lengthSymbol];
  const uint32_t lengthBits = first.length + length.extraBits;
  const HuffmanCode::Decoded second = distances_.decode(bits >> lengthBits);
  const uint32_t kind = (second.symbol + 1) & isMatch;
  if (kind >= kStopKind) [[unlikely]] {
    return makeToken(1, kStopKind, 1);
  }
  const auto value = static_cast<uint32_t>(length.base + lowBits(bits >> first.length, length.extraBits));
  return makeToken(lengthBits + (second.length & isMatch) + kDistances[kind].extraBits, kind,
                   value | (first.symbol & ~isMatch));
}

}  // namespace rubato::deflate
