#pragma once

#include <span>
#include <vector>

#include "base/query_context.h"
#include "vector/vector.h"

namespace rubato {

// Finds the build rows with a key. A key leads to a slot, and a slot to a chain of rows.
//
// Integer keys are packed into one code. A dense range of codes indexes the slots directly, a sparser
// one by its rank in a bitmap; both keep the locality of clustered keys. Anything else is hashed.
class JoinTable {
 public:
  struct Key {
    VectorPtr values;
    bool nullsEqual = false;
  };

  // With no keys, every probe row meets every build row.
  JoinTable(std::vector<Key> keys, uint32_t rows, QueryContext& query);

  // Whether a probe row is known to meet one build row at most.
  bool unique() const { return next_.empty(); }

  class Probe;

 private:
  enum class Addressing : uint8_t { kDirect, kRanked, kHashed };

  struct PackedKey {
    int64_t min;
    uint64_t last;  // max - min
    uint64_t stride;
  };

  // 32 codes: which of them occur, and how many lower ones do.
  struct RankBlock {
    uint32_t present;
    uint32_t before;
  };

  // The rows of some keys that can match at all, and a code for each of the keys.
  struct Encoded {
    PodVector<uint32_t> rows;
    PodVector<uint64_t> codes;
    PodVector<uint8_t> hopeless;
  };

  static constexpr uint32_t kEnd = UINT32_MAX;

  void chooseAddressing(uint32_t rows);
  bool pack();
  void encode(std::span<const VectorPtr> keys, uint32_t count, Encoded& out) const;
  template <typename Visit>
  void forEachBuildStretch(uint32_t rows, QueryContext& query, Visit visit) const;
  void rankCodes(uint32_t rows, QueryContext& query);
  void chainRows(uint32_t rows, QueryContext& query);
  // Codes that no build row has get the last slot, which stays empty.
  void findSlots(const Encoded& encoded, uint32_t* slots) const;

  std::vector<Key> keys_;
  std::vector<VectorPtr> comparables_;
  // Whether equal codes mean equal keys.
  bool packed_ = false;
  std::vector<PackedKey> packing_;
  uint64_t lastCode_ = 0;
  Addressing addressing_ = Addressing::kHashed;
  PodVector<RankBlock> ranks_;
  PodVector<uint32_t> heads_;
  PodVector<uint32_t> next_;
  PodVector<uint64_t> codes_;
};

// One worker's way through the matches of a batch.
class JoinTable::Probe {
 public:
  explicit Probe(const JoinTable& table) : table_(table) {}

  void start(std::vector<VectorPtr> keys, uint32_t count);
  // Finds about a batch of further pairs, perhaps none; false at the end. Rows whose byte in `settled`
  // is set are given up; it may be null.
  bool advance(const uint8_t* settled);

  Rows probeRows() const { return probeRows_.first(probeRows_.size()); }
  Rows buildRows() const { return buildRows_.first(buildRows_.size()); }
  // Whether these are all of the batch's pairs, and their probe rows ascend strictly.
  bool onePass() const { return steps_ == 1 && active_ == 0; }
  // Keeps the pairs at these ascending positions.
  void keep(Rows positions);

 private:
  uint32_t step(uint32_t pairs);
  void dropUnequalKeys();

  const JoinTable& table_;
  std::vector<VectorPtr> keys_;
  // The first `active_` rows have not reached the end of their chains.
  Encoded encoded_;
  PodVector<uint32_t> candidates_;
  uint32_t active_ = 0;
  uint64_t steps_ = 0;
  PodVector<uint32_t> probeRows_;
  PodVector<uint32_t> buildRows_;
};

}  // namespace rubato
