// The aggregates that fold their input into one value.
#include <functional>

#include "function/aggregate/accumulators.h"
#include "function/aggregate/fixed_states.h"
#include "function/aggregate/trino_hash.h"
#include "function/registry.h"

namespace rubato {
namespace {

template <typename Combine>
struct Fold {
  using Input = uint64_t;
  uint64_t count, bits;

  void add(uint64_t value) { bits = count++ == 0 ? value : Combine()(bits, value); }
  void merge(const Fold& other) { add(other.bits); }

  static std::optional<int64_t> asInteger(const Fold& fold) { return fold.bits; }
};

template <typename State>
constexpr AggregateOverload kBitwise = {"(bigint) -> bigint",
                                        accumulateWith<FixedStates<State, int64_t>, State::asInteger>};

using HashSum = Fold<std::plus<>>;

std::optional<StringView> checksumBytes(const HashSum& sum) {
  constexpr uint64_t kFirstPrimeOfXxHash = 0x9E3779B185EBCA87;
  const uint64_t checksum = sum.bits * kFirstPrimeOfXxHash;
  return StringView(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

class Checksum final : public FixedStates<HashSum, StringView> {
 public:
  using FixedStates::FixedStates;

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    const MutableVectorPtr hashes = trinoHashes(arguments[0]);
    if (const uint8_t* nulls = arguments[0]->nulls()) {
      for (uint32_t row = 0; row < groups.rows; ++row) hashes->mutableValues<uint64_t>()[row] += nulls[row];
    }
    FixedStates::add(groups, std::array<VectorPtr, 1>{hashes});
  }
};

void checksum(AggregateFunction& function) {
  function.keepsNulls = {true};
  accumulateWith<Checksum, checksumBytes>(function);
}

}  // namespace

void registerFolds(FunctionRegistry& registry) {
  registry.aggregate("bitwise_and_agg",
                     {"The bits set in all values.", "bitwise_and_agg(x) FROM (VALUES 12, 10) t(x)", "8"},
                     {kBitwise<Fold<std::bit_and<>>>});
  registry.aggregate("bitwise_or_agg",
                     {"The bits set in any value.", "bitwise_or_agg(x) FROM (VALUES 12, 10) t(x)", "14"},
                     {kBitwise<Fold<std::bit_or<>>>});
  // It is made from its lambdas, by expr/reduce_aggregate.h.
  registry.aggregate(
      "reduce_agg",
      {"Folds the values into a state, from an initial one. The second lambda combines two states.",
       "reduce_agg(x, 1, (s, x) -> s * x, (a, b) -> a * b) FROM (VALUES 2, 3, 4) t(x)", "24"},
      {{"(T, S, function(S,T,S), function(S,S,S)) -> S", nullptr}});
  registry.aggregate("checksum",
                     {"A checksum of the values that does not depend on their order.",
                      "to_hex(checksum(x)) FROM (VALUES 'abc') t(x)", "AFC9CBB379981054"},
                     {{"(T) -> varbinary", checksum}});
}

}  // namespace rubato
