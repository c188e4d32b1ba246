// approx_distinct: HyperLogLog with Trino's hash, sizes and estimators, so that most answers are Trino's.
#include <bit>
#include <cmath>
#include <numbers>

#include "function/aggregate/accumulators.h"
#include "function/aggregate/trino_hash.h"
#include "function/registry.h"
#include "vector/string_arena.h"

namespace rubato {
namespace {

constexpr double kDefaultError = 0.023;
constexpr double kLeastError = 0.0040625;
constexpr double kGreatestError = 0.26;

// A sparse entry is the top of a hash, and below it one more than the number of zeros that follow there.
constexpr int kRankBits = 6;
constexpr int kPrefixBits = 32 - kRankBits;

uint8_t rankAfter(uint64_t hash, int bits) {
  return std::countl_zero(hash << bits | uint64_t{1} << (bits - 1)) + 1;
}

uint32_t entryOf(uint64_t hash) {
  return hash >> (64 - kPrefixBits) << kRankBits | rankAfter(hash, kPrefixBits);
}

// A hash that has this entry.
uint64_t hashWith(uint32_t entry) {
  const int rank = entry & ((1 << kRankBits) - 1);
  return uint64_t{entry} >> kRankBits << (64 - kPrefixBits) | uint64_t{1} << (63 - kPrefixBits) >> (rank - 1);
}

uint8_t indexBitsFor(double error) {
  if (std::isnan(error) || error < kLeastError || error > kGreatestError) {
    fail(ErrorCode::kInvalidFunctionArgument, "Max standard error must be in [{}, {}]: {}", kLeastError,
         kGreatestError, error);
  }
  return std::bit_width(static_cast<uint32_t>(std::ceil(1.0816 / (error * error))) - 1);
}

double linearCount(double buckets, double empty) { return buckets * std::log(buckets / empty); }

// What the empty registers add to the sum in Ertl's estimator (2017), which needs no table of biases.
double ertlSigma(double emptyShare) {
  double sum = emptyShare;
  double power = emptyShare;
  for (int doublings = 0; power > 0; ++doublings) {
    power *= power;
    sum += std::ldexp(power, doublings);
  }
  return sum;
}

double estimateDense(std::span<const uint8_t> registers) {
  const auto buckets = static_cast<double>(registers.size());
  double empty = 0;
  double sum = 0;
  for (const uint8_t rank : registers) {
    empty += rank == 0;
    sum += 1.0 / static_cast<double>(uint64_t{1} << rank);
  }
  if (empty > 0.4 * buckets) return linearCount(buckets, empty);
  const double alpha = buckets == 16   ? 0.673
                       : buckets == 32 ? 0.697
                       : buckets == 64 ? 0.709
                                       : 0.7213 / (1 + 1.079 / buckets);
  const double raw = alpha * buckets * buckets / sum;
  if (raw > 5 * buckets) return raw;
  return alpha * buckets * buckets / (sum - empty + buckets * ertlSigma(empty / buckets));
}

// At first a hash table of sparse entries, then a byte for each bucket. Its memory is in an arena.
struct Sketch {
  uint32_t* words;
  uint32_t wordCount;
  uint16_t entries;
  uint8_t indexBits;
  bool dense;

  uint8_t* registers() const { return reinterpret_cast<uint8_t*>(words); }
  uint32_t buckets() const { return 1U << indexBits; }
  // Trino's sparse form grows by ten entries until it outweighs half a byte for each bucket.
  uint32_t maxEntries() const { return (buckets() / 8 - 1) / 10 * 10 + 1; }

  void add(uint64_t hash, StringArena& arena) {
    if (!dense) return addSparse(hash, arena);
    uint8_t& rank = registers()[hash >> (64 - indexBits)];
    rank = std::max(rank, rankAfter(hash, indexBits));
  }

  void addSparse(uint64_t hash, StringArena& arena) {
    if (2U * entries >= wordCount) rebuild(std::max(4U, 2 * wordCount), false, arena);
    const uint32_t entry = entryOf(hash);
    uint32_t slot = entry >> kRankBits & (wordCount - 1);
    while (words[slot] != 0 && (words[slot] ^ entry) >> kRankBits != 0) slot = (slot + 1) & (wordCount - 1);
    entries += words[slot] == 0;
    words[slot] = std::max(words[slot], entry);
    if (entries > maxEntries()) makeDense(arena);
  }

  void addEntries(std::span<const uint32_t> table, StringArena& arena) {
    for (const uint32_t entry : table) {
      if (entry != 0) add(hashWith(entry), arena);
    }
  }

  void makeDense(StringArena& arena) { rebuild(buckets() / sizeof(uint32_t), true, arena); }

  [[gnu::noinline]] void rebuild(uint32_t size, bool asDense, StringArena& arena) {
    const std::span old(words, wordCount);
    *this = {reinterpret_cast<uint32_t*>(arena.allocate(size * sizeof(uint32_t))), size, 0, indexBits,
             asDense};
    std::fill_n(words, size, 0);
    addEntries(old, arena);
  }

  int64_t estimate() const {
    constexpr double kPrefixes = 1 << kPrefixBits;
    return std::llround(dense ? estimateDense({registers(), buckets()})
                              : linearCount(kPrefixes, kPrefixes - entries));
  }
};

class DistinctCount final : public Accumulator {
 public:
  DistinctCount(std::span<const Type> /*parameters*/, const Type& /*result*/) {}

  void grow(uint32_t groups) override { sketches_.resize(groups, Sketch{}); }

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    const VectorPtr hashed = trinoHashes(arguments[0]);
    const auto* hashes = hashed->values<uint64_t>();
    Sketch* sketches = sketches_.data();
    for (uint32_t row = 0; row < groups.rows; ++row) {
      Sketch& sketch = sketches[groups[row]];
      if (sketch.indexBits == 0) {
        sketch.indexBits = indexBitsFor(arguments.size() > 1 ? arguments[1]->at<double>(row) : kDefaultError);
      }
      sketch.add(hashes[row], arena_);
    }
  }

  // A sketch's words, and its index bits, negated if it is dense.
  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    MutableVectorPtr words = Vector::flat(Type::varbinary(), count);
    MutableVectorPtr forms = Vector::flat(Type::bigint(), count);
    StringArena copies;
    for (uint32_t i = 0; i < count; ++i) {
      const Sketch& sketch = sketches_[first + i];
      words->mutableValues<StringView>()[i] = copies.add(
          std::string_view(reinterpret_cast<const char*>(sketch.words), sketch.wordCount * sizeof(uint32_t)));
      forms->mutableValues<int64_t>()[i] = sketch.dense ? -sketch.indexBits : sketch.indexBits;
    }
    words->retain(copies.blocks());
    return {words, forms};
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> states) override {
    PodVector<uint32_t> table;
    for (uint32_t row = 0; row < groups.rows; ++row) {
      const int64_t form = states[1]->at<int64_t>(row);
      if (form == 0) continue;
      const std::string_view bytes = states[0]->at<StringView>(row).view();
      Sketch& sketch = sketches_[groups[row]];
      if (sketch.indexBits == 0) sketch.indexBits = std::abs(form);
      if (sketch.indexBits != std::abs(form)) {
        fail(ErrorCode::kInvalidFunctionArgument,
             "Max standard error must be the same for all rows of a group");
      }
      if (form > 0) {
        std::memcpy(table.resize(bytes.size() / sizeof(uint32_t)), bytes.data(), bytes.size());
        sketch.addEntries(table.first(table.size()), arena_);
        continue;
      }
      if (!sketch.dense) sketch.makeDense(arena_);
      uint8_t* registers = sketch.registers();
      for (size_t i = 0; i < bytes.size(); ++i) registers[i] = std::max<uint8_t>(registers[i], bytes[i]);
    }
  }

  VectorPtr finish(uint32_t first, uint32_t count) const override {
    MutableVectorPtr out = Vector::flat(Type::bigint(), count);
    for (uint32_t i = 0; i < count; ++i) out->mutableValues<int64_t>()[i] = sketches_[first + i].estimate();
    return out;
  }

 private:
  PodVector<Sketch> sketches_;
  StringArena arena_;
};

void distinctCount(AggregateFunction& function) {
  function.zeroWhenEmpty = true;
  accumulateWith<DistinctCount>(function);
}

}  // namespace

void registerDistinctCount(FunctionRegistry& registry) {
  registry.aggregate("approx_distinct",
                     {"About the number of distinct values, with a standard error of 2.3% or the given one.",
                      "approx_distinct(x) FROM (VALUES 1, 2, 1) t(x)", "2"},
                     {{"(T) -> bigint", distinctCount}, {"(T, double) -> bigint", distinctCount}});
}

}  // namespace rubato
