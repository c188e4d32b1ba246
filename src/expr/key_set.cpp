#include "expr/key_set.h"

#include <bit>
#include <limits>

#include "vector/row_order.h"
#include "vector/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/key_set.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

// Bit `span` of the bitmap is clear, and stands for every key outside it.
uint32_t selectInBitmap(const int64_t* keys, uint32_t count, int64_t first, uint64_t span,
                        const uint64_t* words, uint32_t* rows) {
  uint32_t found = 0;
  uint32_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::CappedTag<uint32_t, 16> d;
  const hn::Repartition<uint64_t, decltype(d)> wide;
  const hn::RebindToSigned<decltype(d)> indices;
  const uint32_t lanes = hn::Lanes(d);
  const auto offsets = [&](const int64_t* some) HWY_ATTR {
    const auto loaded = hn::LoadU(wide, reinterpret_cast<const uint64_t*>(some));
    return hn::Min(hn::Sub(loaded, hn::Set(wide, first)), hn::Set(wide, span));
  };
  const auto* halves = reinterpret_cast<const uint32_t*>(words);
  auto numbers = hn::Iota(d, 0);
  for (; row + lanes <= count; row += lanes) {
    const auto bits = hn::OrderedTruncate2To(d, offsets(keys + row), offsets(keys + row + lanes / 2));
    const auto word = hn::BitCast(indices, hn::ShiftRight<5>(bits));
    // Clustered keys fall within one vector's worth of the bitmap, which saves the gather.
    const auto nearby = hn::Sub(word, hn::BroadcastLane<0>(word));
    const auto found32 =
        hn::AllTrue(d, hn::Lt(hn::BitCast(d, nearby), hn::Set(d, lanes)))
            ? hn::TableLookupLanes(hn::LoadU(d, halves + hn::GetLane(word)), hn::IndicesFromVec(d, nearby))
            : hn::GatherIndex(d, halves, word);
    const auto present = hn::TestBit(hn::Shr(found32, hn::And(bits, hn::Set(d, 31))), hn::Set(d, 1));
    hn::StoreU(hn::Compress(numbers, present), d, rows + found);
    found += hn::CountTrue(d, present);
    numbers = hn::Add(numbers, hn::Set(d, lanes));
  }
#endif
  for (; row < count; ++row) {
    const uint64_t bit = std::min(static_cast<uint64_t>(keys[row]) - first, span);
    rows[found] = row;
    found += words[bit / 64] >> (bit % 64) & 1;
  }
  return found;
}

}  // namespace
}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {
namespace {

HWY_EXPORT(selectInBitmap);

// A bitmap may take this many bits, or else this many for each key.
constexpr uint64_t kFreeBits = uint64_t{1} << 26;
constexpr uint64_t kBitsPerKey = 256;
constexpr uint64_t kMaxBits = uint64_t{1} << 31;
// Up to this many keys are listed one by one in the bounds.
constexpr uint64_t kListedKeys = 64;

// A key sets four bits of one word, so that a test is one load.
uint64_t bloomBits(uint64_t hash) {
  const auto bit = [&](int shift) { return uint64_t{1} << (hash >> shift & 63); };
  return bit(40) | bit(46) | bit(52) | bit(58);
}

// Calls visit(values, count) with the integers that are not NULL.
template <typename Visit>
void forEachRun(std::span<const VectorPtr> keys, Visit visit) {
  PodVector<uint32_t> present;
  for (const VectorPtr& some : keys) {
    VectorPtr flat = flatten(some);
    if (flat->nulls()) {
      flat = take(flat, present.first(selectZero(flat->nulls(), flat->size(), present.resize(flat->size()))));
    }
    visit(flat->values<int64_t>(), flat->size());
  }
}

Domain listedBounds(const Type& type, std::span<const VectorPtr> keys) {
  std::vector<ValueRange> points;
  for (const VectorPtr& some : keys) {
    for (uint32_t row = 0; row < some->size(); ++row) {
      if (!some->isNull(row)) points.push_back({some->valueAt(row), some->valueAt(row)});
    }
  }
  return Domain::of(type, std::move(points), false);
}

}  // namespace

KeySet::KeySet(const Type& type, std::span<const VectorPtr> keys)
    : bounds_(Domain::of(type, {ValueRange{}}, false)) {
  for (const VectorPtr& some : keys) size_ += some->size();
  const bool listed = size_ <= kListedKeys && !type.isNested();
  exact_ = type.physical() == Physical::kInt64 && buildBitmap(keys);
  if (!exact_) buildBloomFilter(keys);
  if (listed) bounds_ = listedBounds(type, keys);
}

bool KeySet::buildBitmap(std::span<const VectorPtr> keys) {
  IntegerRange range = rangeOf(nullptr, 0);
  forEachRun(keys, [&](const int64_t* values, uint32_t count) {
    const IntegerRange some = rangeOf(values, count);
    range = {std::min(range.min, some.min), std::max(range.max, some.max)};
  });
  const Type type = bounds_.type();
  if (range.min > range.max) {
    bounds_ = Domain::none(type);
  } else {
    bounds_ =
        Domain::of(type, {{Value::ofInteger(type, range.min), Value::ofInteger(type, range.max)}}, false);
    const uint64_t last = static_cast<uint64_t>(range.max) - range.min;
    if (last >= std::clamp(size_ * kBitsPerKey, kFreeBits, kMaxBits)) return false;
    first_ = range.min;
    span_ = last + 1;
  }
  words_ = PodVector<uint64_t>(span_ / 64 + 1, 0);
  uint64_t* words = words_.data();
  forEachRun(keys, [&, first = first_](const int64_t* values, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      const uint64_t bit = static_cast<uint64_t>(values[i]) - first;
      words[bit / 64] |= uint64_t{1} << (bit % 64);
    }
  });
  size_ = 0;
  for (const uint64_t word : words_) size_ += std::popcount(word);
  return true;
}

void KeySet::buildBloomFilter(std::span<const VectorPtr> keys) {
  words_ = PodVector<uint64_t>(std::bit_ceil(size_ / 4 + 1), 0);
  const uint64_t mask = words_.size() - 1;
  PodVector<uint64_t> hashes;
  for (const VectorPtr& some : keys) {
    hashRows(*some, hashes.resize(some->size()), false);
    for (const uint64_t hash : hashes) words_[hash & mask] |= bloomBits(hash);
  }
}

uint32_t KeySet::select(const Vector& flat, uint32_t* rows) const {
  uint32_t found = 0;
  if (exact_) {
    found = HWY_DYNAMIC_DISPATCH(selectInBitmap)(flat.values<int64_t>(), flat.size(), first_, span_,
                                                 words_.data(), rows);
  } else {
    PodVector<uint64_t> hashes(flat.size());
    hashRows(flat, hashes.data(), false);
    const uint64_t mask = words_.size() - 1;
    for (uint32_t row = 0; row < flat.size(); ++row) {
      rows[found] = row;
      found += (bloomBits(hashes[row]) & ~words_[hashes[row] & mask]) == 0;
    }
  }
  const uint8_t* nulls = flat.nulls();
  if (!nulls) return found;
  return std::remove_if(rows, rows + found, [&](uint32_t row) { return nulls[row] != 0; }) - rows;
}

}  // namespace rubato
#endif
