#include "connector/hive/bucketing.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "vector/vector_ops.h"

namespace rubato::hive {
namespace {

// All arithmetic is Java's, on 32 bits that wrap around.
using Hash = uint32_t;
constexpr Hash kMultiplier = 31;

// MurmurHash3 with Hive's seed.
class Murmur {
 public:
  void addWord(Hash word) { state_ = std::rotl(state_ ^ scramble(word), 13) * 5 + 0xE6546B64; }
  void addTail(Hash tail) { state_ ^= scramble(tail); }

  Hash finish(size_t bytes) const {
    Hash hash = state_ ^ static_cast<Hash>(bytes);
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
  }

 private:
  static Hash scramble(Hash word) { return std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593; }

  Hash state_ = 104729;
};

Hash signedByte(char byte) { return static_cast<Hash>(int32_t{static_cast<int8_t>(byte)}); }

Hash murmurBytes(std::string_view bytes) {
  Murmur murmur;
  size_t at = 0;
  for (Hash word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
    murmur.addWord(word);
  }
  // Unlike the original, Hive extends the sign of these bytes.
  Hash tail = 0;
  for (size_t i = at; i < bytes.size(); ++i) tail ^= signedByte(bytes[i]) << 8 * (i - at);
  murmur.addTail(tail);
  return murmur.finish(bytes.size());
}

// Numbers are hashed as big-endian bytes.
Hash murmur16(int64_t value) {
  const std::array bytes{static_cast<char>(value >> 8), static_cast<char>(value)};
  return murmurBytes({bytes.data(), bytes.size()});
}

Hash murmur32(Hash value) {
  Murmur murmur;
  murmur.addWord(__builtin_bswap32(value));
  return murmur.finish(sizeof value);
}

Hash murmur64(uint64_t value) {
  Murmur murmur;
  murmur.addWord(__builtin_bswap32(value >> 32));
  murmur.addWord(__builtin_bswap32(value));
  return murmur.finish(sizeof value);
}

Hash fold(uint64_t value) { return static_cast<Hash>(value >> 32 ^ value); }
int32_t floatBits(double value) {
  return std::isnan(value) ? 0x7FC00000 : std::bit_cast<int32_t>(static_cast<float>(value));
}
int64_t doubleBits(double value) {
  return std::isnan(value) ? 0x7FF8000000000000 : std::bit_cast<int64_t>(value);
}

template <typename T>
std::vector<Hash> hashEach(const Vector& flat, auto hash) {
  std::vector<Hash> hashes(flat.size());
  const T* values = flat.values<T>();
  for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = static_cast<Hash>(hash(values[i]));
  return hashes;
}

std::vector<Hash> hashScalarsV1(const Vector& flat) {
  switch (flat.type().kind()) {
    case TypeKind::kBoolean:
      return hashEach<uint8_t>(flat, std::identity());
    case TypeKind::kBigint:
      return hashEach<int64_t>(flat, [](int64_t value) { return fold(value); });
    case TypeKind::kReal:
      return hashEach<double>(flat, [](double value) { return floatBits(value); });
    case TypeKind::kDouble:
      return hashEach<double>(flat, [](double value) { return fold(doubleBits(value)); });
    case TypeKind::kVarchar:
      return hashEach<StringView>(flat,
                                  [start = Hash{flat.type() != Type::varchar()}](const StringView& text) {
                                    Hash hash = start;
                                    for (const char byte : text.view())
                                      hash = hash * kMultiplier + signedByte(byte);
                                    return hash;
                                  });
    default:
      return hashEach<int64_t>(flat, std::identity());
  }
}

std::vector<Hash> hashScalarsV2(const Vector& flat) {
  switch (flat.type().kind()) {
    case TypeKind::kSmallint:
      return hashEach<int64_t>(flat, [](int64_t value) { return murmur16(value); });
    case TypeKind::kInteger:
    case TypeKind::kDate:
      return hashEach<int64_t>(flat, [](int64_t value) { return murmur32(value); });
    case TypeKind::kBigint:
      return hashEach<int64_t>(flat, [](int64_t value) { return murmur64(value); });
    // Hive takes a number's bits for an integer, converts that to floating point, and hashes those bits.
    case TypeKind::kReal:
      return hashEach<double>(flat, [](double value) {
        return murmur32(std::bit_cast<Hash>(static_cast<float>(floatBits(value))));
      });
    case TypeKind::kDouble:
      return hashEach<double>(flat, [](double value) {
        return murmur64(std::bit_cast<uint64_t>(static_cast<double>(doubleBits(value))));
      });
    case TypeKind::kVarchar:
      return hashEach<StringView>(flat, [](const StringView& text) { return murmurBytes(text.view()); });
    default:
      return hashScalarsV1(flat);
  }
}

std::vector<Hash> hashRows(const Vector& vector, int version);

std::vector<Hash> hashCollections(const Vector& flat, int version) {
  const std::vector<Hash> elements = hashRows(*flat.children()[0], version);
  const bool isMap = flat.type().is(TypeKind::kMap);
  // A map's values are hashed the old way in both versions.
  const std::vector<Hash> values = isMap ? hashRows(*flat.children()[1], 1) : std::vector<Hash>();
  return hashEach<ElementRange>(flat, [&](ElementRange range) {
    Hash hash = 0;
    for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
      hash = isMap ? hash + (elements[i] ^ values[i]) : hash * kMultiplier + elements[i];
    }
    return hash;
  });
}

std::vector<Hash> hashRows(const Vector& vector, int version) {
  const Vector& flat = vector.leaf();
  std::vector<Hash> hashes = flat.type().isNested() ? hashCollections(flat, version)
                             : version == 1         ? hashScalarsV1(flat)
                                                    : hashScalarsV2(flat);
  if (const uint8_t* nulls = flat.nulls()) {
    for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = nulls[i] ? 0 : hashes[i];
  }
  if (vector.isFlat()) return hashes;
  std::vector<Hash> rows(vector.size());
  for (uint32_t i = 0; i < rows.size(); ++i) rows[i] = hashes[vector.leafRow(i)];
  return rows;
}

// The number at the start, and what follows it.
std::optional<uint32_t> takeNumber(std::string_view& text) {
  uint32_t number = 0;
  const char* const begin = text.begin();
  const auto [end, error] = std::from_chars(begin, text.end(), number);
  text.remove_prefix(end - begin);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

bool isBucketKeyType(const Type& type) {
  if (type.is(TypeKind::kArray) || type.is(TypeKind::kMap))
    return std::ranges::all_of(type.children(), isBucketKeyType);
  return type.isInteger() || type.isFloating() || type.is(TypeKind::kBoolean) ||
         type.is(TypeKind::kVarchar) || type.is(TypeKind::kDate);
}

void computeBuckets(const BucketProperty& buckets, std::span<const VectorPtr> keys, std::span<uint32_t> out) {
  std::ranges::fill(out, 0);
  for (const VectorPtr& key : keys) {
    invariant(isBucketKeyType(key->type()), "a bucket key that Hive can hash");
    // A join's output is a dictionary over its whole build side.
    const bool sparse = key->isDictionary() && key->leaf().size() > key->size();
    const std::vector<Hash> hashes = hashRows(sparse ? *flatten(key) : *key, buckets.version);
    for (size_t i = 0; i < out.size(); ++i) out[i] = out[i] * kMultiplier + hashes[i];
  }
  for (uint32_t& hash : out) hash = (hash & std::numeric_limits<int32_t>::max()) % buckets.count;
}

std::optional<uint32_t> bucketOfFileName(std::string_view name) {
  // Early Presto wrote <query>_bucket-00003.
  constexpr std::string_view kPrestoMark = "_bucket-";
  if (const size_t mark = name.find(kPrestoMark); mark != name.npos && !name.starts_with('0')) {
    name.remove_prefix(mark + kPrestoMark.size());
    return takeNumber(name);
  }
  if (!name.starts_with('0')) return std::nullopt;
  const std::optional<uint32_t> bucket = takeNumber(name);
  const bool attemptFollows = name.size() > 1 && name[0] == '_' && name[1] >= '0' && name[1] <= '9';
  return attemptFollows ? bucket : std::nullopt;
}

}  // namespace rubato::hive
