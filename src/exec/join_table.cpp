#include "exec/join_table.h"

#include <atomic>
#include <bit>

#include "exec/key_match.h"
#include "exec/operator.h"
#include "vector/comparable.h"
#include "vector/row_order.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// The widest ranges of codes, for each build row, that are worth an array and a ranked bitmap.
constexpr uint64_t kDirectCodesPerRow = 8;
constexpr uint64_t kRankedCodesPerRow = 512;
constexpr uint64_t kFreeCodes = 1 << 16;
constexpr uint64_t kMaxSlots = uint64_t{1} << 31;
constexpr uint32_t kBuildStretch = 4 * kBatchRows;

// Flags the rows that `=` never finds equal to anything.
void flagHopeless(const Vector& keys, uint8_t* hopeless) {
  if (keys.physical() == Physical::kDouble || keys.type().isNested()) {
    for (uint32_t row = 0; row < keys.size(); ++row) hopeless[row] |= equalsNothing(keys, row);
  } else if (keys.mayHaveNulls()) {
    for (uint32_t row = 0; row < keys.size(); ++row) hopeless[row] |= keys.isNull(row);
  }
}

template <typename T>
PodVector<T> filledInParallel(size_t size, T value, QueryContext& query) {
  PodVector<T> filled(size);
  forEachStretch(query, size, 1 << 18, [&](size_t /*worker*/, size_t begin, uint32_t count) {
    std::fill_n(filled.data() + begin, count, value);
  });
  return filled;
}

}  // namespace

JoinTable::JoinTable(std::vector<Key> keys, uint32_t rows, QueryContext& query) : keys_(std::move(keys)) {
  for (Key& key : keys_) {
    key.values = flatten(key.values);
    comparables_.push_back(comparable(key.values));
  }
  chooseAddressing(rows);
  uint64_t slots = lastCode_ + 1;
  if (addressing_ == Addressing::kRanked) {
    rankCodes(rows, query);
    slots = ranks_[ranks_.size() - 1].before;
  } else if (addressing_ == Addressing::kHashed) {
    slots = std::min(std::bit_ceil(uint64_t{2} * rows), kMaxSlots);
    codes_.resize(rows);
  }
  heads_ = filledInParallel(slots + 1, kEnd, query);
  chainRows(rows, query);
}

void JoinTable::chooseAddressing(uint32_t rows) {
  packed_ = rows > 0 && pack();
  if (!packed_) return;
  if (lastCode_ < std::min(kFreeCodes + rows * kDirectCodesPerRow, kMaxSlots)) {
    addressing_ = Addressing::kDirect;
  } else if (lastCode_ < 32 * kFreeCodes + rows * kRankedCodesPerRow) {
    addressing_ = Addressing::kRanked;
  }
}

bool JoinTable::pack() {
  UInt128 codes = 1;
  for (const Key& key : keys_) {
    if (key.values->physical() != Physical::kInt64 || (key.nullsEqual && key.values->nulls())) return false;
    const IntegerRange range = rangeOf(key.values->values<int64_t>(), key.values->size());
    const uint64_t last = static_cast<uint64_t>(range.max) - range.min;
    packing_.push_back({range.min, last, static_cast<uint64_t>(codes)});
    if (__builtin_mul_overflow(codes, UInt128{last} + 1, &codes) || codes - 1 > UINT64_MAX) return false;
  }
  lastCode_ = codes - 1;
  return true;
}

void JoinTable::encode(std::span<const VectorPtr> keys, uint32_t count, Encoded& out) const {
  uint64_t* __restrict codes = out.codes.resize(count);
  uint8_t* __restrict hopeless = out.hopeless.resize(count);
  std::fill_n(hopeless, count, 0);
  if (keys.empty()) std::fill_n(codes, count, 0);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (packed_ || !keys_[i].nullsEqual) flagHopeless(*keys[i], hopeless);
    if (!packed_) {
      hashRows(*keys[i], codes, i > 0);
      continue;
    }
    const VectorPtr flat = flatten(keys[i]);
    const auto* values = flat->values<uint64_t>();
    const PackedKey packed = packing_[i];
    if (keys.size() == 1) {
      // A lone key out of range is a code out of range.
      for (uint32_t row = 0; row < count; ++row) codes[row] = values[row] - packed.min;
      continue;
    }
    for (uint32_t row = 0; row < count; ++row) {
      const uint64_t offset = values[row] - packed.min;
      hopeless[row] |= offset > packed.last;
      codes[row] = (i > 0 ? codes[row] : 0) + offset * packed.stride;
    }
  }
  out.rows.resize(selectZero(hopeless, count, out.rows.resize(count)));
}

void JoinTable::findSlots(const Encoded& encoded, uint32_t* __restrict slots) const {
  const uint64_t* codes = encoded.codes.data();
  const Rows rows = encoded.rows.first(encoded.rows.size());
  const uint32_t none = heads_.size() - 1;
  const uint64_t pastLast = lastCode_ + 1;
  const RankBlock* ranks = ranks_.data();
  switch (addressing_) {
    case Addressing::kDirect:
      for (const uint32_t row : rows) *slots++ = std::min(codes[row], pastLast);
      return;
    case Addressing::kRanked:
      for (const uint32_t row : rows) {
        const uint64_t code = std::min(codes[row], pastLast);
        const RankBlock block = ranks[code / 32];
        const uint32_t upTo = block.present << (31 - code % 32);
        *slots++ = upTo >> 31 ? block.before + std::popcount(upTo) - 1 : none;
      }
      return;
    case Addressing::kHashed:
      for (const uint32_t row : rows) *slots++ = (packed_ ? hashInt64(codes[row]) : codes[row]) & (none - 1);
      return;
  }
}

template <typename Visit>
void JoinTable::forEachBuildStretch(uint32_t rows, QueryContext& query, Visit visit) const {
  std::vector<Encoded> scratch(query.workers());
  forEachStretch(query, rows, kBuildStretch, [&](size_t worker, size_t begin, uint32_t count) {
    std::vector<VectorPtr> keys;
    keys.reserve(keys_.size());
    for (const Key& key : keys_) keys.push_back(slice(key.values, begin, count));
    encode(keys, count, scratch[worker]);
    visit(scratch[worker], begin);
  });
}

void JoinTable::rankCodes(uint32_t rows, QueryContext& query) {
  // One block more than the codes need, which also holds their count.
  ranks_ = filledInParallel((lastCode_ + 1) / 32 + 2, RankBlock{}, query);
  forEachBuildStretch(rows, query, [&](const Encoded& encoded, uint32_t /*begin*/) {
    for (const uint32_t row : encoded.rows) {
      const uint64_t code = encoded.codes[row];
      std::atomic_ref(ranks_[code / 32].present).fetch_or(1U << (code % 32), std::memory_order_relaxed);
    }
  });
  uint32_t before = 0;
  for (RankBlock& block : ranks_) {
    block.before = before;
    before += std::popcount(block.present);
  }
}

void JoinTable::chainRows(uint32_t rows, QueryContext& query) {
  next_.resize(rows);
  std::atomic<bool> chained = addressing_ == Addressing::kHashed;
  forEachBuildStretch(rows, query, [&](const Encoded& encoded, uint32_t begin) {
    constexpr size_t kPrefetchDistance = 16;
    const size_t count = encoded.rows.size();
    PodVector<uint32_t> slots(count + kPrefetchDistance, 0);
    findSlots(encoded, slots.data());
    if (!codes_.empty()) std::ranges::copy(encoded.codes, codes_.data() + begin);
    uint32_t* heads = heads_.data();
    uint32_t* next = next_.data();
    uint32_t allEnds = kEnd;
    for (size_t i = 0; i < count; ++i) {
      __builtin_prefetch(heads + slots[i + kPrefetchDistance], 1);
      const uint32_t row = begin + encoded.rows[i];
      next[row] = std::atomic_ref(heads[slots[i]]).exchange(row, std::memory_order_relaxed);
      allEnds &= next[row];
    }
    if (allEnds != kEnd) chained = true;
  });
  if (!chained) next_ = PodVector<uint32_t>();
}

void JoinTable::Probe::start(std::vector<VectorPtr> keys, uint32_t count) {
  keys_ = std::move(keys);
  table_.encode(keys_, count, encoded_);
  for (VectorPtr& key : keys_) key = comparable(key);
  uint32_t* rows = encoded_.rows.data();
  uint32_t* candidates = candidates_.resize(count);
  const uint32_t hopeful = encoded_.rows.size();
  table_.findSlots(encoded_, candidates);
  const uint32_t* heads = table_.heads_.data();
  for (uint32_t i = 0; i < hopeful; ++i) candidates[i] = heads[candidates[i]];
  uint32_t active = 0;
  for (uint32_t i = 0; i < hopeful; ++i) {
    const uint32_t head = candidates[i];
    rows[active] = rows[i];
    candidates[active] = head;
    active += head != kEnd;
  }
  active_ = active;
  steps_ = 0;
}

// Moves every active row one link along its chain. Going across the rows, and not down each chain,
// leaves no branch to mispredict and lets the cache misses overlap.
uint32_t JoinTable::Probe::step(uint32_t pairs) {
  uint32_t* rows = encoded_.rows.data();
  uint32_t* candidates = candidates_.data();
  uint32_t* probeRows = probeRows_.resize(pairs + active_);
  uint32_t* buildRows = buildRows_.resize(pairs + active_);
  const uint32_t count = std::exchange(active_, 0);
  ++steps_;
  if (table_.unique()) {
    std::copy_n(rows, count, probeRows);
    std::copy_n(candidates, count, buildRows);
    return count;
  }
  const uint32_t* next = table_.next_.data();
  const uint64_t* buildCodes = table_.codes_.data();
  const uint64_t* codes = encoded_.codes.data();
  uint32_t active = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t row = rows[i];
    const uint32_t candidate = candidates[i];
    probeRows[pairs] = row;
    buildRows[pairs] = candidate;
    pairs += !buildCodes || buildCodes[candidate] == codes[row];
    rows[active] = row;
    candidates[active] = next[candidate];
    active += next[candidate] != kEnd;
  }
  active_ = active;
  return pairs;
}

bool JoinTable::Probe::advance(const uint8_t* settled) {
  if (settled && steps_ > 0) {
    uint32_t active = 0;
    for (uint32_t i = 0; i < active_; ++i) {
      const uint32_t row = encoded_.rows[i];
      encoded_.rows[active] = row;
      candidates_[active] = candidates_[i];
      active += !settled[row];
    }
    active_ = active;
  }
  if (active_ == 0) return false;
  // Where one match may settle a row, the steps between looks double, so few are wasted.
  const uint64_t lastStep = settled ? 2 * steps_ + 1 : UINT64_MAX;
  uint32_t pairs = 0;
  do {
    pairs = step(pairs);
  } while (active_ > 0 && pairs + active_ <= kBatchRows && steps_ < lastStep);
  probeRows_.resize(pairs);
  buildRows_.resize(pairs);
  if (!table_.packed_) dropUnequalKeys();
  return true;
}

void JoinTable::Probe::dropUnequalKeys() {
  const size_t pairs = probeRows_.size();
  PodVector<uint8_t> differs(pairs, 0);
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Vector& stored = *table_.comparables_[i];
    markDifferent(*keys_[i], probeRows(), {stored.values<void>(), stored.nulls()}, buildRows_.data(),
                  differs.data());
  }
  PodVector<uint32_t> equal(pairs);
  keep(equal.first(selectZero(differs.data(), pairs, equal.data())));
}

void JoinTable::Probe::keep(Rows positions) {
  if (positions.size() == probeRows_.size()) return;
  for (PodVector<uint32_t>* rows : {&probeRows_, &buildRows_}) {
    uint32_t* kept = rows->data();
    for (size_t i = 0; i < positions.size(); ++i) kept[i] = kept[positions[i]];
    rows->resize(positions.size());
  }
}

}  // namespace rubato
