#include "expr/key_set.h"

#include <bit>

#include "expr/row_bits.h"
#include "vector/row_order.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// A bitmap may take this many bits, or else this many for each key.
constexpr uint64_t kFreeBits = uint64_t{1} << 26;
constexpr uint64_t kBitsPerKey = 256;
constexpr uint64_t kMaxBits = uint64_t{1} << 31;
// Up to this many keys are listed one by one in the bounds.
constexpr uint64_t kListedKeys = 64;
constexpr uint64_t kFewKeys = 50'000;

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
  if (!keys.empty()) source_ = keys.front();
  for (const VectorPtr& some : keys) size_ += some->size();
  if (size_ <= kFewKeys) fewKeys_.assign(keys.begin(), keys.end());
  const bool listed = size_ <= kListedKeys && type.comparesAsStored();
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

void KeySet::test(const Vector& flat, uint64_t* bits) const {
  if (exact_) {
    testOffsets(flat.values<int64_t>(), flat.size(), first_, words_.data(), span_ + 1, bits);
  } else {
    PodVector<uint64_t> hashes(flat.size());
    hashRows(flat, hashes.data(), false);
    const uint64_t mask = words_.size() - 1;
    testEach(flat.size(), bits,
             [&](uint32_t row) { return (bloomBits(hashes[row]) & ~words_[hashes[row] & mask]) == 0; });
  }
  assignNullBits(flat, false, bits);
}

}  // namespace rubato
