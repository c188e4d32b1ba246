// Compiled once for each instruction set, hence the unusual guard.
#if defined(RUBATO_FORMAT_INFLATE_TOKEN_WRITER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RUBATO_FORMAT_INFLATE_TOKEN_WRITER_INL_H
#undef RUBATO_FORMAT_INFLATE_TOKEN_WRITER_INL_H
#else
#define RUBATO_FORMAT_INFLATE_TOKEN_WRITER_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>

#include "format/inflate/block_code.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::deflate::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

enum class Progress : uint8_t { kMore, kEndOfBlock, kDamaged };

// Turns tokens into output. Copies go in whole vectors, so they may spill into the output's padding.
class TokenWriter {
 public:
  TokenWriter() = default;
  explicit TokenWriter(std::span<uint8_t> output)
      : begin_(output.data()), next_(begin_), end_(begin_ + output.size()) {}

  size_t size() const { return next_ - begin_; }

  bool append(std::span<const uint8_t> bytes) {
    if (static_cast<ptrdiff_t>(bytes.size()) > end_ - next_) return false;
    next_ = std::ranges::copy(bytes, next_).out;
    return true;
  }

  // The token's bits end at `position` of the input.
  HWY_INLINE Progress writeOne(Token token, const uint8_t* input, size_t position) {
    if (kindOf(token) == kLiteralKind) {
      *next_++ = static_cast<uint8_t>(valueOf(token));
      return next_ <= end_ ? Progress::kMore : Progress::kDamaged;
    }
    const size_t distance = distanceOf(token, input, position);
    const size_t length = valueOf(token) + kMinMatch;
    if (distance > size() || static_cast<ptrdiff_t>(length) > end_ - next_) return stopAt(token);
    copyMatch(next_, distance, length);
    next_ += length;
    return Progress::kMore;
  }

  // These two write a list and set `last` to the mark after the last token that they took.

  // For mostly literals: copies each run of them whole.
  HWY_NOINLINE Progress writeRuns(const TokenList& tokens, const uint8_t* input, Mark& last) {
    alignas(64) uint8_t values[kPiece + 64];
    uint16_t matches[kPiece + 64];
    last = tokens.marks.back();
    for (size_t first = 0; first < tokens.size(); first += kPiece) {
      const size_t count = std::min(kPiece, tokens.size() - first);
      const Mark* marks = tokens.marks.data() + first;
      const uint16_t* matchesEnd = findMatches(marks, count, values, matches);
      const Progress progress = copyRuns(marks, {values, count}, {matches, matchesEnd}, input, last);
      if (progress != Progress::kMore) return progress;
    }
    return Progress::kMore;
  }

  // For mostly matches: works out the source and place of many tokens at once, then copies a vector for each.
  HWY_NOINLINE Progress writeCopies(const TokenList& tokens, const uint8_t* input, Mark& last) {
    Copies copies;
    last = tokens.marks.back();
    for (size_t first = 0; first < tokens.size(); first += kCopies) {
      const size_t count = std::min(kCopies, tokens.size() - first);
      const Mark* marks = tokens.marks.data() + first;
      planCopies(tokens.from(first), count, copies);
      uint8_t* const out = next_;
#pragma unroll 4
      for (size_t i = 0; i < count; ++i) {
        const uint32_t place = copies.places[i];
        if (static_cast<int32_t>(place) >= 0) [[likely]] {
          copyVector(std::bit_cast<const uint8_t*>(copies.sources[i]), out + place);
          continue;
        }
        next_ = out + (place & ~kIrregular);
        const Progress progress = writeIrregular(marks + i, input);
        if (progress != Progress::kMore) return last = marks[i + 1], progress;
      }
      const Token token = marks[count] - marks[count - 1];
      next_ = out + (copies.places[count - 1] & ~kIrregular) +
              (kindOf(token) == kLiteralKind ? 1 : valueOf(token) + kMinMatch);
    }
    return Progress::kMore;
  }

 private:
  static constexpr size_t kPiece = 1024;
  static constexpr size_t kVector = 16;
  static constexpr size_t kCopies = 256;
  static constexpr uint32_t kIrregular = 1U << 31;

  struct Copies {
    alignas(64) int64_t sources[kCopies];
    // From `next_`. With kIrregular if one vector copy is not enough or not safe.
    alignas(64) int32_t places[kCopies];
  };

  // A literal is a copy from here.
  static constexpr auto kAllBytes = [] {
    std::array<uint8_t, 256 + kVector> bytes{};
    for (size_t i = 0; i < 256; ++i) bytes[i] = static_cast<uint8_t>(i);
    return bytes;
  }();

  // Row d repeats the first d bytes of a vector.
  alignas(kVector) static constexpr auto kRepeats = [] {
    std::array<std::array<uint8_t, kVector>, kVector> rows{};
    for (size_t distance = 1; distance < kVector; ++distance) {
      for (size_t i = 0; i < kVector; ++i) rows[distance][i] = static_cast<uint8_t>(i % distance);
    }
    return rows;
  }();

  // The places of the set bits of each byte.
  alignas(kVector) static constexpr auto kSetBits = [] {
    std::array<std::array<uint16_t, 8>, 256> rows{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      for (uint32_t bits = byte, i = 0; bits != 0; bits &= bits - 1) rows[byte][i++] = std::countr_zero(bits);
    }
    return rows;
  }();

  // The two may overlap.
  HWY_INLINE static void copyVector(const uint8_t* from, uint8_t* to) { std::memmove(to, from, kVector); }

  HWY_INLINE static size_t distanceOf(Token token, const uint8_t* input, size_t position) {
    const SymbolRange& range = kDistances[kindOf(token)];
    return range.base + lowBits(peekBits(input, position - range.extraBits), range.extraBits);
  }

  HWY_INLINE Progress stopAt(Token token) const {
    const bool isEnd = kindOf(token) == kStopKind && valueOf(token) == 0;
    return isEnd && next_ <= end_ ? Progress::kEndOfBlock : Progress::kDamaged;
  }

  HWY_INLINE static void copyMatch(uint8_t* out, size_t distance, size_t length) {
    if (distance >= kVector) {
#pragma nounroll
      for (size_t i = 0; i < length; i += kVector) copyVector(out + i - distance, out + i);
      return;
    }
    const hn::Full128<uint8_t> d;
    const auto pattern =
        hn::TableLookupBytes(hn::LoadU(d, out - distance), hn::Load(d, kRepeats[distance].data()));
    // The largest multiple of the distance within a vector.
    const size_t step = kVector - kRepeats[distance][kVector - distance];
#pragma nounroll
    for (size_t i = 0; i < length; i += step) hn::StoreU(pattern, d, out + i);
  }

  HWY_INLINE void planCopies(const TokenList& tokens, size_t count, Copies& copies) const {
    const hn::CappedTag<int32_t, 16> d;
    const hn::RebindToUnsigned<decltype(d)> du;
    const hn::RepartitionToWide<decltype(d)> d64;
    const auto set = [&](int64_t value) HWY_ATTR { return hn::Set(d, static_cast<int32_t>(value)); };
    const auto written = set(next_ - begin_);
    const auto room = set(end_ - next_);
    const auto outputStart = hn::Set(d64, std::bit_cast<int64_t>(begin_));
    const auto allBytesEnd = hn::Set(d64, std::bit_cast<int64_t>(kAllBytes.data() + 256));
    const auto* marks = reinterpret_cast<const int32_t*>(tokens.marks.data());
    const uint32_t* windows = tokens.windows;
    auto start = hn::Zero(d);
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto token = hn::Sub(hn::LoadU(d, marks + i + 1), hn::LoadU(d, marks + i));
      const auto kind = hn::And(hn::ShiftRight<kKindShift>(token), set(31));
      const auto value = hn::BitCast(d, hn::ShiftRight<kValueShift>(hn::BitCast(du, token)));
      const auto isLiteral = hn::Eq(kind, hn::Zero(d));
      const auto length = hn::IfThenElse(isLiteral, set(1), hn::Add(value, set(kMinMatch)));
      const auto end = hn::Add(start, prefixSums(d, length));
      const auto place = hn::Sub(end, length);
      start = hn::TableLookupLanes(end, hn::IndicesFromVec(d, set(hn::Lanes(d) - 1)));

      // kDistances as a formula: the base, less one, is a small number above the extra bits.
      const auto extraBits = hn::Max(hn::ShiftRight<1>(hn::Sub(kind, set(3))), hn::Zero(d));
      const auto high = hn::Sub(hn::Sub(kind, set(1)), hn::Add(extraBits, extraBits));
      const auto skipped = hn::Sub(hn::Min(hn::And(token, set(63)), set(32)), extraBits);
      const auto rest =
          hn::BitCast(d, hn::Shr(hn::LoadU(du, windows + i), hn::BitCast(du, hn::And(skipped, set(31)))));
      const auto extra = hn::AndNot(hn::Shl(set(-1), extraBits), rest);
      const auto distance = hn::Add(hn::Or(hn::Shl(high, extraBits), extra), set(1));
      const auto source = hn::Sub(hn::Add(written, place), distance);

      // Each of these is negative if the match is irregular.
      auto flags = hn::Or3(source, hn::Sub(distance, length), hn::Sub(set(kVector), length));
      flags = hn::IfThenZeroElse(isLiteral, hn::Or(flags, hn::Sub(set(kStopKind - 1), kind)));
      flags = hn::Or(flags, hn::Sub(room, end));
      hn::Store(hn::OrAnd(place, flags, set(kIrregular)), d, copies.places + i);

      const auto offset = hn::IfThenElse(isLiteral, hn::Sub(value, set(256)), source);
      const auto address = [&](auto wide) HWY_ATTR {
        return hn::Add(wide, hn::IfNegativeThenElse(wide, allBytesEnd, outputStart));
      };
      hn::Store(address(hn::PromoteLowerTo(d64, offset)), d64, copies.sources + i);
      hn::Store(address(hn::PromoteUpperTo(d64, offset)), d64, copies.sources + i + hn::Lanes(d64));
    }
  }

  template <typename D>
  HWY_INLINE static hn::Vec<D> prefixSums(D d, hn::Vec<D> values) {
    values = hn::Add(values, hn::ShiftLeftLanes<1>(d, values));
    values = hn::Add(values, hn::ShiftLeftLanes<2>(d, values));
    if constexpr (hn::MaxLanes(D()) > 4) {
      values = hn::Add(values, hn::SlideUpBlocks<1>(d, hn::Broadcast<3>(values)));
    }
    if constexpr (hn::MaxLanes(D()) > 8) {
      values = hn::Add(values, hn::SlideUpBlocks<2>(d, hn::Broadcast<3>(values)));
    }
    return values;
  }

  // Sets the values of 64 tokens, and returns a bit for each that is not a literal.
  HWY_INLINE static uint64_t split(const Mark* marks, uint8_t* values) {
    const hn::CappedTag<uint32_t, 16> d;
    const hn::Repartition<uint8_t, decltype(d)> d8;
    const hn::Repartition<uint64_t, decltype(d)> d64;
    constexpr size_t kLanes = hn::MaxLanes(d);
    constexpr uint32_t kBlocks = kLanes / 4;
    static constexpr auto kOrder = [] {
      std::array<uint32_t, kLanes> order{};
      for (uint32_t i = 0; i < kLanes; ++i) order[i] = i % kBlocks * 4 + i / kBlocks;
      return order;
    }();
    // In each block of four tokens: their values, then their kinds.
    const auto planes = [&](size_t i) HWY_ATTR {
      const auto tokens = hn::Sub(hn::LoadU(d, marks + i + 1), hn::LoadU(d, marks + i));
      return hn::TableLookupBytes(tokens, hn::Dup128VecFromValues(d, 0x0F0B0703, 0x0E0A0602, 0, 0));
    };
    const auto ordered = [&](auto words) HWY_ATTR {
      return hn::BitCast(d8,
                         hn::TableLookupLanes(hn::BitCast(d, words), hn::SetTableIndices(d, kOrder.data())));
    };
    uint64_t literals = 0;
#pragma unroll
    for (size_t i = 0; i < 64; i += 4 * kLanes) {
      const auto low = hn::BitCast(d64, hn::InterleaveLower(d, planes(i), planes(i + kLanes)));
      const auto high =
          hn::BitCast(d64, hn::InterleaveLower(d, planes(i + 2 * kLanes), planes(i + 3 * kLanes)));
      hn::Store(ordered(hn::InterleaveLower(d64, low, high)), d8, values + i);
      literals |= hn::BitsFromMask(d8, hn::Eq(ordered(hn::InterleaveUpper(d64, low, high)), hn::Zero(d8)))
                  << i;
    }
    return ~literals;
  }

  // Sets the values of the tokens, and lists those that are not literals.
  HWY_INLINE static uint16_t* findMatches(const Mark* marks, size_t count, uint8_t* values,
                                          uint16_t* matches) {
    const hn::Full128<uint16_t> d;
    auto base = hn::Zero(d);
    for (size_t first = 0; first < count; first += 64) {
      uint64_t found = split(marks + first, values + first);
      if (count - first < 64) found = lowBits(found, count - first);
#pragma unroll
      for (size_t i = 0; i < 8; ++i, found >>= 8) {
        const uint32_t eight = found & 0xFF;
        hn::StoreU(hn::Add(base, hn::Load(d, kSetBits[eight].data())), d, matches);
        matches += std::popcount(eight);
        base = hn::Add(base, hn::Set(d, 8));
      }
    }
    return matches;
  }

  HWY_NOINLINE Progress copyRuns(const Mark* marks, std::span<const uint8_t> values,
                                 std::span<const uint16_t> matches, const uint8_t* input, Mark& last) {
    constexpr size_t kShortRun = 32;
    const uint8_t* const begin = begin_;
    const uint8_t* const end = end_;
    uint8_t* out = next_;
    const uint8_t* literals = values.data();
    for (const size_t index : matches) {
      const size_t run = values.data() + index - literals;
      uint8_t* const match = out + run;
      if (match > end) [[unlikely]] {
        return Progress::kDamaged;
      }
      std::memcpy(out, literals, kShortRun);
      if (run > kShortRun) [[unlikely]] {
#pragma nounroll
        for (size_t i = kShortRun; i < run; i += 64) std::memcpy(out + i, literals + i, 64);
      }
      literals += run + 1;

      const Mark mark = marks[index + 1];
      const Token token = mark - marks[index];
      const size_t distance = distanceOf(token, input, bitsOf(mark));
      const size_t length = valueOf(token) + kMinMatch;
      if (distance <= static_cast<size_t>(match - begin) && length <= std::min(distance, kVector))
          [[likely]] {
        copyVector(match - distance, match);
      } else {
        next_ = match;
        const Progress progress = writeIrregular(marks + index, input);
        if (progress != Progress::kMore) return last = mark, progress;
      }
      out = match + length;
    }
    next_ = out;
    return append({literals, values.data() + values.size()}) ? Progress::kMore : Progress::kDamaged;
  }

  HWY_NOINLINE Progress writeIrregular(const Mark* marks, const uint8_t* input) {
    return writeOne(marks[1] - marks[0], input, bitsOf(marks[1]));
  }

  uint8_t* begin_ = nullptr;
  uint8_t* next_ = nullptr;
  uint8_t* end_ = nullptr;
};

}  // namespace rubato::deflate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
