#include "format/parquet/hybrid_decoder.h"

#include "base/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/parquet/hybrid_decoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "format/bit_unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::parquet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Unpacker = rubato::HWY_NAMESPACE::BitUnpacker<uint32_t, BitOrder::kLittle>;
using D = hn::CappedTag<uint32_t, 16>;

HWY_INLINE void repeat(uint32_t value, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; i += hn::Lanes(D())) hn::StoreU(hn::Set(D(), value), D(), out + i);
}

// How many of the ascending rows are at most `last`.
HWY_INLINE size_t countUpTo(const uint32_t* rows, size_t count, uint32_t last) {
  const D d;
  size_t i = 0;
  while (i + hn::Lanes(d) < count && rows[i + hn::Lanes(d)] <= last) i += hn::Lanes(d);
  const auto beyond = hn::Gt(hn::LoadN(d, rows + i, count - i), hn::Set(d, last));
  return std::min(i + hn::Lanes(d), count) - hn::CountTrue(d, beyond);
}

HWY_INLINE uint32_t greatest(const uint32_t* values, size_t count) {
  const D d;
  const size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = even;
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::Max(even, hn::LoadU(d, values + i));
    odd = hn::Max(odd, hn::LoadU(d, values + i + lanes));
  }
  for (; i < count; i += lanes) even = hn::Max(even, hn::LoadN(d, values + i, count - i));
  return hn::ReduceMax(d, hn::Max(even, odd));
}

void readRuns(HybridDecoder& decoder, Wanted wanted, uint32_t* out) {
  const Unpacker unpacker(decoder.width());
  for (size_t done = 0; done < wanted.count;) {
    const uint64_t position = wanted[done];
    const HybridDecoder::Run run = decoder.runAt(position);
    const size_t left = wanted.count - done;
    const size_t count = wanted.rows ? countUpTo(wanted.rows + done, left,
                                                 std::min<uint64_t>(run.end - 1 - wanted.shift, UINT32_MAX))
                                     : std::min<uint64_t>(run.end - position, left);
    if (!run.packed) {
      repeat(run.repeated, count, out + done);
    } else if (wanted.rows) {
      unpacker.selected(run.packed, wanted.rows + done, wanted.shift - run.begin, count, out + done);
    } else {
      unpacker.dense(run.packed, position - run.begin, count, out + done);
    }
    done += count;
  }
}

// When few rows are left out, it is faster to decode them all and close the gaps.
HWY_INLINE void readNearlyAll(HybridDecoder& decoder, Wanted wanted, uint32_t* out) {
  constexpr uint64_t kWindow = 2048;
  const hn::CappedTag<uint32_t, 8> d;
  const size_t lanes = hn::Lanes(d);
  HWY_ALIGN uint32_t window[kWindow + kBufferPadding / sizeof(uint32_t)];
  while (wanted.count > 0) {
    const Wanted part = wanted.below(wanted[0] + kWindow);
    readRuns(decoder, {nullptr, static_cast<int64_t>(part[0]), static_cast<uint32_t>(part.end() - part[0])},
             window);
    const uint32_t* rows = part.rows;
    const uint32_t first = rows[0];
    size_t i = 0;
    for (; i + lanes <= part.count; i += lanes) {
      if (rows[i + lanes - 1] - rows[i] == lanes - 1) {
        hn::StoreU(hn::LoadU(d, window + (rows[i] - first)), d, out + i);
      } else {
        for (size_t lane = 0; lane < lanes; ++lane) out[i + lane] = window[rows[i + lane] - first];
      }
    }
    for (; i < part.count; ++i) out[i] = window[rows[i] - first];
    out += part.count;
    wanted = wanted.from(part.count);
  }
}

uint32_t readValues(HybridDecoder& decoder, Wanted wanted, uint32_t* out) {
  if (wanted.rows && wanted.end() - wanted[0] - wanted.count <= wanted.count / 32) {
    readNearlyAll(decoder, wanted, out);
  } else {
    readRuns(decoder, wanted, out);
  }
  return greatest(out, wanted.count);
}

}  // namespace rubato::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato::parquet {

HWY_EXPORT(readValues);

HybridDecoder::HybridDecoder(Bytes runs, uint32_t width) : rest_(runs), width_(width) {
  require(width <= 32, "dictionary codes are wider than 32 bits");
}

uint32_t HybridDecoder::read(const Wanted& wanted, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(readValues)(*this, wanted, out);
}

void HybridDecoder::readFlags(uint64_t first, size_t count, uint8_t* out) {
  for (size_t done = 0; done < count;) {
    const Run& run = runAt(first + done);
    const size_t inRun = std::min<uint64_t>(run.end - first - done, count - done);
    if (run.packed) {
      unpackFlags(BitOrder::kLittle, run.packed, first + done - run.begin, inRun, out + done);
    } else {
      require(run.repeated <= 1, "a boolean is above 1");
      std::memset(out + done, static_cast<int>(run.repeated), inRun);
    }
    done += inRun;
  }
}

}  // namespace rubato::parquet
#endif
