#pragma once

#include <memory>
#include <span>

#include "expr/domain.h"
#include "vector/vector.h"

namespace rubato {

// The values of a join key on one side, to drop rows of the other side early. It may keep a row whose
// key is absent, and never keeps NULL. Integers in a dense enough range are an exact bitmap; other
// keys a Bloom filter. Any thread may use it.
class KeySet {
 public:
  // The keys are in any encoding but lazy.
  KeySet(const Type& type, std::span<const VectorPtr> keys);

  // Whether each row's key may be in the set, a bit a row as in row_bits.h.
  void test(const Vector& flat, uint64_t* bits) const;

  // Holds every key; for pruning by statistics.
  const Domain& bounds() const { return bounds_; }
  // Whether test() keeps exactly the keys.
  bool exact() const { return exact_; }
  // The distinct keys if exact, else no fewer than that.
  uint64_t size() const { return size_; }
  // The vectors that it was made from, for a database to look the keys up; none if they are long.
  const std::vector<VectorPtr>& fewKeys() const { return fewKeys_; }
  // The first of the vectors that it was made from, by which history tells whose keys these are.
  const std::weak_ptr<const Vector>& source() const { return source_; }

 private:
  bool buildBitmap(std::span<const VectorPtr> keys);
  void buildBloomFilter(std::span<const VectorPtr> keys);

  Domain bounds_;
  std::vector<VectorPtr> fewKeys_;
  std::weak_ptr<const Vector> source_;
  bool exact_ = false;
  uint64_t size_ = 0;
  // Bit i stands for the key `first_ + i`, for i below `span_`. Bit `span_` is clear.
  int64_t first_ = 0;
  uint64_t span_ = 0;
  PodVector<uint64_t> words_;
};

using KeySetPtr = std::shared_ptr<const KeySet>;

}  // namespace rubato
