#pragma once

#include <cstddef>
#include <cstdint>

// The decoders' vector loops. Every array is followed by a Buffer's padding, which may be read and written.
namespace rubato::orc {

void unzigzagAll(uint64_t* values, size_t count);

// Replaces each difference by the value that it leads to, going up or down from `start`.
void accumulate(uint64_t* values, size_t count, uint64_t start, bool descending);

uint32_t maxOf(const uint32_t* values, size_t count);

struct RunProgress {
  uint32_t values = 0;
  // The most bits that any was stored in.
  uint32_t widest = 0;
  size_t bytes = 0;
};

// Decodes whole runs of integers, as long as they fit `size` and `count` and are short repeats or packed
// values of a common width. Most runs are, and many are too short to be worth a call each.
RunProgress decodeSimpleRuns(const uint8_t* bytes, size_t size, uint32_t count, bool isSigned, uint64_t* out);
RunProgress decodeSimpleRuns(const uint8_t* bytes, size_t size, uint32_t count, bool isSigned, uint32_t* out);

struct VarintProgress {
  size_t values = 0;
  size_t bytes = 0;
  // All decoded values, still in zigzag form, joined by OR.
  uint64_t bits = 0;
};

// Decodes up to `count` zigzag varints that end within `size` bytes. May stop early, and does so before
// any of more than eight bytes.
VarintProgress decodeVarints(const uint8_t* bytes, size_t size, size_t count, int64_t* out);

// The same for the varints numbered `positions[i] - origin`, which ascend. Ends just after the last decoded.
VarintProgress pickVarints(const uint8_t* bytes, size_t size, const uint32_t* positions, uint32_t origin,
                           size_t count, int64_t* out);

// Passes up to `count` varints, or else all `size` bytes, which may end inside one.
VarintProgress skipVarints(const uint8_t* bytes, size_t size, size_t count);

}  // namespace rubato::orc
