#pragma once

#include <algorithm>
#include <cstdint>

namespace rubato::parquet {

// Which rows or values to decode: the ascending numbers shift + rows[i], or `count` from `shift` on if
// `rows` is null. Decoders are never given none.
struct Wanted {
  const uint32_t* rows;
  int64_t shift;
  uint32_t count;

  uint64_t operator[](uint32_t i) const { return shift + (rows ? rows[i] : i); }
  uint64_t end() const { return (*this)[count - 1] + 1; }

  // Without the first `skipped`.
  Wanted from(uint32_t skipped) const {
    return rows ? Wanted{rows + skipped, shift, count - skipped}
                : Wanted{nullptr, shift + skipped, count - skipped};
  }
  Wanted below(uint64_t limit) const {
    if (end() <= limit) return *this;
    const int64_t bound = std::max<int64_t>(static_cast<int64_t>(limit) - shift, 0);
    return {rows, shift,
            static_cast<uint32_t>(rows ? std::lower_bound(rows, rows + count, bound) - rows : bound)};
  }
  Wanted relativeTo(uint64_t origin) const { return {rows, shift - static_cast<int64_t>(origin), count}; }
};

}  // namespace rubato::parquet
