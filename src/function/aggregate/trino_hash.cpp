#include "function/aggregate/trino_hash.h"

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <bit>
#include <cmath>

#include "function/nested/nested_vectors.h"
#include "type/calendar.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

constexpr int64_t kPicosPerMilli = kPicosPerMicro * kMicrosPerMilli;

uint64_t hashWord(uint64_t word) { return XXH64(&word, sizeof word, 0); }

// Within a row, Trino takes a field's hash code and not its XXH64. They differ for values of one word.
enum class Place : uint8_t { kOutsideRows, kInRow };

uint64_t hashSingle(uint64_t word, Place place) {
  return place == Place::kInRow ? std::rotl(word * XXH_PRIME64_2, 31) * XXH_PRIME64_1 : hashWord(word);
}

// Each of these hashes the value as Trino stores it.
uint64_t hashOf(const Type& /*type*/, uint8_t value, Place /*place*/) { return hashWord(value); }
uint64_t hashOf(const Type& /*type*/, int64_t value, Place place) { return hashSingle(value, place); }
uint64_t hashOf(const Type& /*type*/, const StringView& text, Place /*place*/) {
  return XXH64(text.data(), text.size(), 0);
}

uint64_t hashOf(const Type& type, double value, Place place) {
  value = std::isnan(value) ? NAN : value + 0.0;
  return hashSingle(type.is(TypeKind::kReal) ? std::bit_cast<int32_t>(static_cast<float>(value))
                                             : std::bit_cast<int64_t>(value),
                    place);
}

uint64_t hashParts(Int128 picos, int64_t unit) {
  return hashWord(floorDiv(picos, unit)) ^ hashWord(floorMod(picos, unit));
}

uint64_t hashOf(const Type& type, Int128 value, Place place) {
  const Int128 instant = value >> kZoneBits;
  const auto high = static_cast<uint64_t>(value >> 64);
  const auto low = static_cast<uint64_t>(value);
  switch (type.kind()) {
    case TypeKind::kTimestamp:
      return hashParts(value, kPicosPerMicro);
    case TypeKind::kTimestampWithZone:
      return type.precision() <= 3 ? hashSingle(instant / kPicosPerMilli, place)
                                   : hashParts(instant, kPicosPerMilli);
    case TypeKind::kTimeWithZone:
      return hashSingle(
          floorMod(instant, kMillisPerDay * kPicosPerMilli) / (type.precision() <= 9 ? 1000 : 1), place);
    case TypeKind::kUuid:
    case TypeKind::kIpAddress:
      return hashWord(__builtin_bswap64(high ^ uint64_t{1} << 63)) ^ hashWord(__builtin_bswap64(low));
    default:
      return hashWord(high) ^ hashWord(low);
  }
}

MutableVectorPtr hashAll(const VectorPtr& flat, Place place);

void hashFields(const Vector& rows, std::span<uint64_t> hashes) {
  std::ranges::fill(hashes, 1);
  for (const VectorPtr& field : rows.children()) {
    const VectorPtr parts = hashAll(flatten(field), Place::kInRow);
    for (size_t row = 0; row < hashes.size(); ++row)
      hashes[row] = 31 * hashes[row] + parts->values<uint64_t>()[row];
  }
}

void hashElements(const VectorPtr& vector, std::span<uint64_t> hashes, Place place) {
  const VectorPtr trimmed = trimChildren(vector);
  const RangeReader ranges(*trimmed);
  const VectorPtr firsts = hashAll(flatten(ranges.child(0)), place);
  const VectorPtr values =
      vector->type().is(TypeKind::kMap) ? hashAll(flatten(ranges.child(1)), place) : nullptr;
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    const ElementRange range = ranges[row];
    uint64_t hash = 0;
    for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
      const uint64_t first = firsts->values<uint64_t>()[i];
      hash = values ? hash + (first ^ values->values<uint64_t>()[i]) : 31 * hash + first;
    }
    hashes[row] = hash;
  }
}

MutableVectorPtr hashAll(const VectorPtr& flat, Place place) {
  MutableVectorPtr result = Vector::flat(Type::bigint(), flat->size());
  const std::span hashes(result->mutableValues<uint64_t>(), flat->size());
  if (flat->physical() == Physical::kRow) {
    hashFields(*flat, hashes);
  } else if (flat->physical() == Physical::kRange) {
    hashElements(flat, hashes, place);
  } else {
    visitScalar(flat->physical(), [&]<typename T>() {
      const T* values = flat->values<T>();
      for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = hashOf(flat->type(), values[row], place);
    });
  }
  if (const uint8_t* nulls = flat->nulls()) {
    for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = nulls[row] ? 0 : hashes[row];
  }
  return result;
}

}  // namespace

MutableVectorPtr trinoHashes(const VectorPtr& flat) { return hashAll(flat, Place::kOutsideRows); }

}  // namespace rubato
