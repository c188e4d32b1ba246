#include "format/parquet/levels.h"

#include <bit>

#include "format/bit_unpack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/parquet/levels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::parquet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of the first 64 levels, or of the `count` if those are fewer.
HWY_INLINE uint64_t bitsAtLeast(const uint8_t* levels, size_t count, uint8_t least) {
  const hn::FixedTag<uint8_t, HWY_HAVE_SCALABLE ? 16 : HWY_MIN(HWY_MAX_BYTES, 64)> d;
  uint64_t bits = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto some = hn::LoadU(d, levels + i);
    bits |= hn::BitsFromMask(d, hn::Eq(hn::Max(some, hn::Set(d, least)), some)) << i;
  }
  return count >= 64 ? bits : bits & ((uint64_t{1} << count) - 1);
}

HWY_INLINE uint64_t slotBits(LevelSpan span, size_t at, SlotTest test) {
  return bitsAtLeast(span.definition + at, span.count - at, test.minDefinition) &
         ~bitsAtLeast(span.repetition + at, 64, test.maxRepetition + 1);
}

size_t countLevels(const uint8_t* levels, size_t count, uint8_t least) {
  size_t total = 0;
  for (size_t at = 0; at < count; at += 64)
    total += hwy::PopCount(bitsAtLeast(levels + at, count - at, least));
  return total;
}

size_t findZero(const uint8_t* levels, size_t count, uint64_t& starts) {
  uint64_t left = starts;
  for (size_t at = 0; at < count; at += 64) {
    uint64_t zeros = bitsAtLeast(levels + at, count - at, 0) & ~bitsAtLeast(levels + at, 64, 1);
    if (hwy::PopCount(zeros) >= left) {
      while (--left > 0) zeros &= zeros - 1;
      starts = 0;
      return at + std::countr_zero(zeros);
    }
    left -= hwy::PopCount(zeros);
  }
  starts = left;
  return count;
}

uint32_t listStarts(LevelSpan span, SlotTest list, SlotTest element, uint32_t* starts, uint8_t* levels) {
  uint32_t lists = 0;
  uint32_t elements = 0;
  for (size_t at = 0; at < span.count; at += 64) {
    const uint64_t elementBits = slotBits(span, at, element);
    for (uint64_t bits = slotBits(span, at, list); bits != 0; bits &= bits - 1, ++lists) {
      starts[lists] = elements + hwy::PopCount(elementBits & ~bits & (bits - 1));
      levels[lists] = span.definition[at + std::countr_zero(bits)];
    }
    elements += hwy::PopCount(elementBits);
  }
  starts[lists] = elements;
  return lists;
}

}  // namespace rubato::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato::parquet {
namespace {

// Eight levels at a time: their halves move apart, then the quarters, then each.
void unpackLevels(const uint8_t* packed, uint32_t width, uint64_t first, size_t count, uint8_t* out) {
  const uint64_t fours = (uint64_t{1} << 4 * width) - 1;
  const uint64_t twos = ((uint64_t{1} << 2 * width) - 1) * 0x0000'0001'0000'0001;
  const uint64_t ones = ((uint64_t{1} << width) - 1) * 0x0001'0001'0001'0001;
  const uint64_t shift = first * width % 8;
  packed += first * width / 8;
  for (size_t i = 0; i < count; i += 8, packed += width) {
    uint64_t levels = load<uint64_t>(packed) >> shift;
    levels = (levels & fours) | (levels >> 4 * width & fours) << 32;
    levels = (levels & twos) | (levels >> 2 * width & twos) << 16;
    levels = (levels & ones) | (levels >> width & ones) << 8;
    std::memcpy(out + i, &levels, sizeof levels);
  }
}

void unpackFromHighBits(const uint8_t* packed, uint32_t width, uint64_t first, size_t count, uint8_t* out) {
  if (width == 1) return unpackFlags(BitOrder::kBig, packed, first, count, out);
  PodVector<uint32_t> levels(count);
  unpackBits(BitOrder::kBig, packed, width, first, count, levels.data());
  std::copy_n(levels.data(), count, out);
}

}  // namespace

HWY_EXPORT(countLevels);
HWY_EXPORT(findZero);
HWY_EXPORT(listStarts);

LevelDecoder::LevelDecoder(const PageHeader& header, ValueEncoding encoding, Bytes apart, PageBody& body,
                           uint8_t greatest)
    : width_(std::bit_width(greatest)) {
  if (header.kind == PageKind::kDataV2) {
    runs_ = HybridDecoder(apart, width_);
  } else if (encoding == ValueEncoding::kBitPacked) {
    bits_ = body.take((uint64_t{header.values} * width_ + 7) / 8).data();
  } else {
    require(encoding == ValueEncoding::kRle, "levels have an unknown encoding");
    runs_ = HybridDecoder(body.take(load<uint32_t>(body.take(4).data())), width_);
  }
}

LevelDecoder LevelDecoder::repetition(const PageHeader& header, Page& page, uint8_t greatest) {
  return {header, header.repetitionEncoding, page.repetitionLevels, page.body, greatest};
}

LevelDecoder LevelDecoder::definition(const PageHeader& header, Page& page, uint8_t greatest) {
  return {header, header.definitionEncoding, page.definitionLevels, page.body, greatest};
}

bool LevelDecoder::startsWith(uint8_t level, uint64_t count) {
  if (bits_) return false;
  const HybridDecoder::Run& run = runs_.runAt(0);
  return !run.packed && run.repeated == level && run.end >= count;
}

void LevelDecoder::read(size_t count, uint8_t* out) {
  const uint64_t first = std::exchange(next_, next_ + count);
  if (bits_) return unpackFromHighBits(bits_, width_, first, count, out);
  for (size_t done = 0; done < count;) {
    const HybridDecoder::Run& run = runs_.runAt(first + done);
    const size_t inRun = std::min<uint64_t>(run.end - first - done, count - done);
    if (!run.packed) {
      require(run.repeated >> width_ == 0, "a level is above the greatest of its column");
      std::memset(out + done, static_cast<int>(run.repeated), inRun);
    } else if (width_ == 1 && inRun > 32) {
      unpackFlags(BitOrder::kLittle, run.packed, first + done - run.begin, inRun, out + done);
    } else {
      unpackLevels(run.packed, width_, first + done - run.begin, inRun, out + done);
    }
    done += inRun;
  }
}

size_t countAtLeast(const uint8_t* levels, size_t count, uint8_t least) {
  return HWY_DYNAMIC_DISPATCH(countLevels)(levels, count, least);
}

void flagAtLeast(const uint8_t* levels, size_t count, uint8_t least, uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) flags[i] = levels[i] >= least;
}

void flagBelow(const uint8_t* levels, size_t count, uint8_t least, uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) flags[i] = levels[i] < least;
}

void keepAtLeast(const uint8_t* levels, size_t count, uint8_t least, uint8_t* out) {
  for (const uint8_t level : std::span(levels, count)) {
    *out = level;
    out += level >= least;
  }
}

size_t findRowStart(const uint8_t* repetition, size_t count, uint64_t& starts) {
  return HWY_DYNAMIC_DISPATCH(findZero)(repetition, count, starts);
}

uint32_t findLists(LevelSpan span, SlotTest list, SlotTest element, uint32_t* starts, uint8_t* levels) {
  return HWY_DYNAMIC_DISPATCH(listStarts)(span, list, element, starts, levels);
}

}  // namespace rubato::parquet
#endif
