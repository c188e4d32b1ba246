#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace rubato {

// A larger tree of joins is ordered in pieces.
inline constexpr size_t kMaxRelations = 256;

// Some of a join graph's relations, by number.
class RelationSet {
 public:
  RelationSet() = default;
  // Bit i stands for relation i.
  explicit RelationSet(uint64_t first64) : words_{first64} {}
  static RelationSet of(size_t relation) {
    RelationSet set;
    set.add(relation);
    return set;
  }

  void add(size_t relation) { words_[relation / 64] |= uint64_t{1} << (relation % 64); }
  RelationSet& operator|=(const RelationSet& other) {
    for (size_t i = 0; i < kWords; ++i) words_[i] |= other.words_[i];
    return *this;
  }
  RelationSet operator|(const RelationSet& other) const { return RelationSet(*this) |= other; }
  bool operator==(const RelationSet& other) const {
    uint64_t different = 0;
    for (size_t i = 0; i < kWords; ++i) different |= words_[i] ^ other.words_[i];
    return different == 0;
  }

  bool has(size_t relation) const { return words_[relation / 64] >> (relation % 64) & 1; }
  bool empty() const { return *this == RelationSet(); }
  bool meets(const RelationSet& other) const {
    uint64_t common = 0;
    for (size_t i = 0; i < kWords; ++i) common |= words_[i] & other.words_[i];
    return common != 0;
  }
  bool within(const RelationSet& whole) const { return (*this | whole) == whole; }
  size_t count() const {
    size_t count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }
  // It must not be empty.
  size_t first() const {
    size_t i = 0;
    while (words_[i] == 0) ++i;
    return i * 64 + std::countr_zero(words_[i]);
  }
  uint64_t first64() const { return words_[0]; }
  size_t hash() const {
    uint64_t hash = 0;
    for (const uint64_t word : words_) hash = (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash >> 32;
  }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (size_t i = 0; i < kWords; ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) visit(i * 64 + std::countr_zero(word));
    }
  }

 private:
  static constexpr size_t kWords = kMaxRelations / 64;

  std::array<uint64_t, kWords> words_{};
};

}  // namespace rubato
