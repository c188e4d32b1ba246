#include "vector/row_order.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cmath>
#include <limits>

#include "type/value.h"

namespace rubato {
namespace {

constexpr uint64_t kNullHash = 0x5BD1E9955BD1E995ULL;

uint64_t mix(uint64_t seed, uint64_t hash) { return std::rotl(seed, 27) * 0xA0761D6478BD642FULL + hash; }

uint64_t hashOf(uint8_t value) { return hashInt64(value); }
uint64_t hashOf(int64_t value) { return hashInt64(value); }
uint64_t hashOf(Int128 value) { return hashInt64(static_cast<uint64_t>(value) + hashInt64(value >> 64)); }
uint64_t hashOf(double value) {
  const double canonical = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
  return hashInt64(std::bit_cast<uint64_t>(canonical));
}
uint64_t hashOf(const StringView& value) {
  if (value.isInline()) return hashInt64(value.head() + hashInt64(value.tail()));
  return XXH3_64bits(value.data(), value.size());
}

ElementRange partsOf(const Vector& flat, uint32_t row) {
  return flat.physical() == Physical::kRow ? ElementRange{row, 1} : flat.values<ElementRange>()[row];
}

uint64_t hashRow(const Vector& vector, uint32_t row) {
  if (vector.isNull(row)) return kNullHash;
  if (!vector.type().isNested()) {
    return visitScalar(vector.physical(), [&]<typename T>() { return hashOf(vector.at<T>(row)); });
  }
  const ElementRange parts = partsOf(vector.leaf(), vector.leafRow(row));
  uint64_t hash = parts.size;
  for (uint32_t part = parts.offset; part < parts.offset + parts.size; ++part) {
    for (const VectorPtr& child : vector.leaf().children()) hash = mix(hash, hashRow(*child, part));
  }
  return hashInt64(hash);
}

template <typename HashAt>
void store(uint32_t count, uint64_t* hashes, bool combine, HashAt hashAt) {
  if (combine) {
    for (uint32_t row = 0; row < count; ++row) hashes[row] = mix(hashes[row], hashAt(row));
  } else {
    for (uint32_t row = 0; row < count; ++row) hashes[row] = hashAt(row);
  }
}

int compareNested(const Vector& a, uint32_t aRow, const Vector& b, uint32_t bRow) {
  const ElementRange aParts = partsOf(a, aRow);
  const ElementRange bParts = partsOf(b, bRow);
  for (uint32_t i = 0; i < std::min(aParts.size, bParts.size); ++i) {
    for (size_t child = 0; child < a.children().size(); ++child) {
      const int order =
          compareRows(*a.children()[child], aParts.offset + i, *b.children()[child], bParts.offset + i);
      if (order != 0) return order;
    }
  }
  return (aParts.size > bParts.size) - (aParts.size < bParts.size);
}

}  // namespace

int compareRows(const Vector& a, uint32_t aRow, const Vector& b, uint32_t bRow) {
  const bool aNull = a.isNull(aRow);
  const bool bNull = b.isNull(bRow);
  if (aNull || bNull) return aNull - bNull;
  if (a.type().isNested()) return compareNested(a.leaf(), a.leafRow(aRow), b.leaf(), b.leafRow(bRow));
  return visitScalar(a.physical(), [&]<typename T>() -> int {
    const T& x = a.at<T>(aRow);
    const T& y = b.at<T>(bRow);
    if constexpr (std::is_same_v<T, StringView>) {
      return x.compare(y);
    } else if constexpr (std::is_same_v<T, double>) {
      return compareDoubles(x, y);
    } else {
      return (x > y) - (x < y);
    }
  });
}

void hashRows(const Vector& vector, uint64_t* hashes, bool combine) {
  const uint32_t count = vector.size();
  if (vector.isDictionary() && vector.base()->size() <= count / 2) {
    PodVector<uint64_t> entries(vector.base()->size());
    hashRows(*vector.base(), entries.data(), false);
    const uint32_t* indices = vector.indices();
    return store(count, hashes, combine, [&](uint32_t row) { return entries[indices[row]]; });
  }
  if (vector.mayHaveNulls() || vector.isConstant() || vector.type().isNested()) {
    return store(count, hashes, combine, [&](uint32_t row) { return hashRow(vector, row); });
  }
  visitScalar(vector.physical(), [&]<typename T>() {
    const T* values = vector.leaf().values<T>();
    if (vector.isFlat())
      return store(count, hashes, combine, [&](uint32_t row) { return hashOf(values[row]); });
    const uint32_t* indices = vector.indices();
    store(count, hashes, combine, [&](uint32_t row) { return hashOf(values[indices[row]]); });
  });
}

}  // namespace rubato
