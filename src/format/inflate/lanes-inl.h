// Compiled once for each instruction set, hence the unusual guard.
#if defined(RUBATO_FORMAT_INFLATE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RUBATO_FORMAT_INFLATE_LANES_INL_H
#undef RUBATO_FORMAT_INFLATE_LANES_INL_H
#else
#define RUBATO_FORMAT_INFLATE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "base/buffer.h"
#include "format/inflate/block_code.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::deflate::HWY_NAMESPACE {

// Decodes several stretches of a block at once. All but the first start at a guess.
class Lanes {
 public:
  static constexpr size_t kCount = 8;

  // Covers about `bits` bits from `start`, or as many as there is room for, `kRound` tokens to a peek.
  template <size_t kRound, bool kWithWindows>
  void decode(const BlockCode& code, std::span<const uint8_t> input, size_t start, size_t bits) {
    const size_t goal = spread(code, start, bits);
    hasWindows_ = kWithWindows;
    const size_t limit = std::min(8 * (input.size() + kBufferPadding - sizeof(uint64_t)), kMaxPosition);
    while (true) {
      size_t least = goal;
      size_t furthest = 0;
      for (const auto& marks : marks_) {
        least = std::min<size_t>(least, bitsOf(marks[size_]) - marks[0]);
        furthest = std::max<size_t>(furthest, bitsOf(marks[size_]));
      }
      const auto needed =
          static_cast<size_t>(0.9F * static_cast<float>(goal - least) / code.bitsPerToken()) + 8;
      const size_t rounds =
          std::min({needed, (limit - furthest) / kMaxTokenBits, kCapacity - size_}) / kRound;
      if (least == goal || rounds == 0) return;
      advance<kRound, kWithWindows>(code, input.data(), marks_[0] + size_, rounds);
      size_ += rounds * kRound;
    }
  }

  TokenList tokens(size_t lane) const {
    return {{marks_[lane], size_ + 1}, hasWindows_ ? marks_[lane] + kWindows : nullptr};
  }

 private:
  static constexpr size_t kCapacity = 24576 / kCount / 16 * 16;
  // A lane's row holds its marks, then its windows.
  static constexpr size_t kWindows = kCapacity + 80;
  static constexpr size_t kRow = 2 * kWindows + 16;
  // Nearly always enough for a lane to fall into step.
  static constexpr size_t kOverlapBits = 384;
  // Leaves room for the bits that unknown tokens claim.
  static constexpr size_t kMaxPosition = (1 << kKindShift) - 512;

  // Places the lanes, and returns how far each has to go to overlap the next.
  size_t spread(const BlockCode& code, size_t start, size_t bits) {
    const auto roomBits = static_cast<size_t>(code.bitsPerToken() * kCount * kCapacity * 0.85F);
    const size_t most = std::min(roomBits, kMaxPosition - kMaxPosition / 8);
    bits /= (bits + most - 1) / most;
    const size_t overlap = std::min<size_t>(kOverlapBits, bits / (2 * kCount));
    // Whole bytes apart, so that codes of nearly all eight bits start in step.
    const size_t spacing = (bits - overlap) / kCount / 8 * 8;
    for (size_t lane = 0; lane < kCount; ++lane) marks_[lane][0] = static_cast<Mark>(start + lane * spacing);
    size_ = 0;
    return spacing + overlap;
  }

  // Becomes zero once more is shifted out of it than was input.
  HWY_INLINE static uint64_t peekWithSentinel(const uint8_t* input, uint32_t position) {
    return (peekBits(input + position / 8, 0) | uint64_t{1} << 63) >> position % 8;
  }

  // Each round takes `kRound` tokens for each lane out of one peek. If they claim more bits than that had,
  // which an unknown token always does, the round is repaired.
  template <size_t kRound, bool kWithWindows>
  HWY_NOINLINE static void advance(const BlockCode& code, const uint8_t* input, Mark* marks, size_t rounds) {
    const Token* table = code.table();
    // A variable width makes the index one instruction, not two.
    const uint32_t tableBits = opaque(BlockCode::kTableBits);
    for (const Mark* end = marks + rounds * kRound; marks < end; marks += kRound) {
      uint64_t bits[kCount];
#pragma unroll
      for (size_t lane = 0; lane < kCount; ++lane)
        bits[lane] = peekWithSentinel(input, bitsOf(marks[lane * kRow]));
#pragma unroll
      for (size_t step = 0; step < kRound; ++step) {
        // Registers are for the bits: this keeps the marks in memory.
        asm("" ::: "memory");
#pragma unroll
        for (size_t lane = 0; lane < kCount; ++lane) {
          Mark* mark = marks + lane * kRow + step;
          if constexpr (kWithWindows) mark[kWindows] = static_cast<uint32_t>(bits[lane]);
          const Token token = table[lowBits(bits[lane], opaque(tableBits))];
          bits[lane] >>= token & 63;
          mark[1] = mark[0] + token;
        }
      }
#pragma unroll
      for (size_t lane = 0; lane < kCount; ++lane) {
        if (bits[lane] == 0) [[unlikely]] {
          repair<kRound, kWithWindows>(code, input, marks + lane * kRow);
        }
      }
    }
  }

  // Decodes the round again from the first token that may be wrong.
  template <size_t kRound, bool kWithWindows>
  [[clang::preserve_most]] HWY_NOINLINE static void repair(const BlockCode& code, const uint8_t* input,
                                                           Mark* marks) {
    size_t step = 0;
#pragma unroll
    for (size_t i = 1; i < kRound; ++i) step += opaque(bitsOf(marks[i] - marks[0])) < kPeekedBits;
    Mark mark = marks[step];
    for (bool isFirst = true; step < kRound; ++step, isFirst = false) {
      const uint64_t bits = peekBits(input, bitsOf(mark));
      Token token = code.table()[lowBits(bits, BlockCode::kTableBits)];
      if (isFirst || token == BlockCode::kUnknown) token = code.decode(bits);
      if constexpr (kWithWindows) {
        marks[kWindows + step] = static_cast<uint32_t>(bits >> (std::max(bitsOf(token), 32U) - 32));
      }
      mark += token;
      marks[step + 1] = mark;
    }
  }

  alignas(64) Mark marks_[kCount][kRow];
  size_t size_ = 0;
  bool hasWindows_ = false;
};

}  // namespace rubato::deflate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
