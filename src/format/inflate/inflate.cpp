// Huffman decoding is a chain of table look-ups, each waiting for the one before. But a decoder that starts
// at an arbitrary bit soon falls into step with the true tokens. So several lanes decode stretches of one
// block at once, without branches, into lists of tokens. Then the lists are written out in order, each from
// the bit at which the one before ended. If a lane has no token at that bit, tokens are decoded singly until
// it has: a wrong guess costs time, and never changes the result.
#include "format/inflate/inflate.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "base/buffer.h"
#include "format/inflate/block_code.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/inflate/inflate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "format/inflate/lanes-inl.h"
#include "format/inflate/token_writer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::deflate::HWY_NAMESPACE {

class Inflater {
 public:
  std::optional<size_t> run(std::span<const uint8_t> input, std::span<uint8_t> output) {
    input_ = input;
    position_ = 0;
    previousBlockBits_ = 0;
    writer_ = TokenWriter(output);
    for (bool isLast = false; !isLast;) {
      const uint64_t header = peekBits(input_.data(), position_);
      position_ += 3;
      isLast = header & 1;
      if (!readBlock(header >> 1 & 3, isLast) || position_ > inputBits()) return {};
    }
    return writer_.size();
  }

 private:
  // zlib ends a block after this many tokens.
  static constexpr float kUsualBlockTokens = 16384;
  // Below this, joining lanes costs more than they save.
  static constexpr size_t kMinBatchBits = 4096;

  size_t inputBits() const { return 8 * input_.size(); }

  bool readBlock(uint32_t type, bool isLast) {
    enum : uint8_t { kStored, kFixed, kDynamic };
    if (type == kStored) return copyStored();
    if (type == kFixed) {
      code_.useFixed();
    } else if (type != kDynamic || !code_.read(input_, position_)) {
      return false;
    }
    return readTokens(isLast) == Progress::kEndOfBlock;
  }

  bool copyStored() {
    const size_t start = (position_ + 7) / 8 + 4;
    const uint64_t header = peekBits(input_.data(), 8 * (start - 4));
    const size_t size = lowBits(header, 16);
    if (size != lowBits(~header >> 16, 16) || start + size > input_.size()) return false;
    position_ = 8 * (start + size);
    return writer_.append(input_.subspan(start, size));
  }

  // Nothing says where a block ends. Lanes that run past its end waste their work, so they aim just past
  // where the previous block suggests, and go on from there in growing steps.
  Progress readTokens(bool isLast) {
    const size_t start = position_;
    bool hasTable = false;
    size_t expected = isLast ? inputBits() : previousBlockBits_ + previousBlockBits_ / 40;
    if (expected == 0) {
      code_.buildTable();
      hasTable = true;
      expected = static_cast<size_t>(kUsualBlockTokens * 1.02F * code_.bitsPerToken());
    }
    Progress progress = Progress::kMore;
    while (progress == Progress::kMore) {
      if (position_ > inputBits()) return Progress::kDamaged;
      const size_t done = position_ - start;
      const size_t wanted =
          done + kMinBatchBits <= expected ? expected - done : done / 16 + (done - std::min(done, expected));
      const size_t bits = std::min(wanted, inputBits() - position_);
      if (bits < kMinBatchBits) {
        progress = readOneToken();
        continue;
      }
      if (!std::exchange(hasTable, true)) code_.buildTable();
      progress = readBatch(bits);
    }
    previousBlockBits_ = position_ - start;
    return progress;
  }

  HWY_INLINE Progress readOneToken() {
    if (position_ > inputBits()) return Progress::kDamaged;
    const Token token = code_.decode(peekBits(input_.data(), position_));
    position_ += bitsOf(token);
    return writer_.writeOne(token, input_.data(), position_);
  }

  // Matches are long, so the more there are, the fewer tokens fit a peek.
  Progress readBatch(size_t bits) {
    const float matchShare = code_.matchShare();
    if (matchShare < 0.006F) return readBatch<6>(bits);
    if (matchShare < 0.2F) return readBatch<4>(bits);
    if (matchShare < 0.35F) return readBatch<3>(bits);
    return readBatch<2>(bits);
  }

  template <size_t kRound>
  Progress readBatch(size_t bits) {
    constexpr bool kMostlyMatches = kRound == 2;
    // Marks count bits from this byte.
    const std::span<const uint8_t> input = input_.subspan(position_ / 8);
    const size_t origin = position_ - position_ % 8;
    lanes_.decode<kRound, kMostlyMatches>(code_, input, position_ % 8, bits);
    Progress progress = Progress::kMore;
    for (size_t lane = 0; lane < Lanes::kCount && progress == Progress::kMore; ++lane) {
      TokenList tokens = lanes_.tokens(lane);
      progress = fallIntoStep(tokens, origin);
      if (progress != Progress::kMore || tokens.marks.empty()) continue;
      Mark last = 0;
      if constexpr (kMostlyMatches) {
        progress = writer_.writeCopies(tokens, input.data(), last);
      } else {
        progress = writer_.writeRuns(tokens, input.data(), last);
      }
      position_ = origin + bitsOf(last);
    }
    return progress;
  }

  // Drops tokens from the list, and decodes others singly, until it starts at `position_` or is used up.
  HWY_NOINLINE Progress fallIntoStep(TokenList& tokens, size_t origin) {
    const auto isBehind = [&](Mark mark) { return origin + bitsOf(mark) < position_; };
    tokens = tokens.from(std::ranges::partition_point(tokens.marks, isBehind) - tokens.marks.begin());
    while (!tokens.marks.empty() && origin + bitsOf(tokens.marks.front()) != position_) {
      if (const Progress progress = readOneToken(); progress != Progress::kMore) return progress;
      tokens = tokens.from(std::ranges::find_if_not(tokens.marks, isBehind) - tokens.marks.begin());
    }
    return Progress::kMore;
  }

  BlockCode code_;
  Lanes lanes_;
  TokenWriter writer_;
  std::span<const uint8_t> input_;
  size_t position_ = 0;
  size_t previousBlockBits_ = 0;
};

std::optional<size_t> inflateRaw(std::span<const uint8_t> input, std::span<uint8_t> output) {
  thread_local const auto inflater = std::make_unique_for_overwrite<Inflater>();
  return inflater->run(input, output);
}

}  // namespace rubato::deflate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {
namespace deflate {
HWY_EXPORT(inflateRaw);

std::optional<size_t> dispatch(std::span<const uint8_t> input, std::span<uint8_t> output) {
  return HWY_DYNAMIC_DISPATCH(inflateRaw)(input, output);
}
}  // namespace deflate

std::optional<size_t> inflateRaw(std::span<const uint8_t> input, std::span<uint8_t> output) {
  // Places in the output are worked out in 32 bits.
  constexpr size_t kMaxOutput = size_t{1} << 30;
  return deflate::dispatch(input, output.first(std::min(output.size(), kMaxOutput)));
}

}  // namespace rubato
#endif
