#pragma once

#include "format/parquet/hybrid_decoder.h"
#include "format/parquet/page_reader.h"

// Repetition and definition levels, a byte each. Every array is followed by a Buffer's padding.
namespace rubato::parquet {

// The levels of one kind in one page, from first to last.
class LevelDecoder {
 public:
  LevelDecoder() = default;
  // These take the levels off the page, repetition first. `greatest` is above 0.
  static LevelDecoder repetition(const PageHeader& header, Page& page, uint8_t greatest);
  static LevelDecoder definition(const PageHeader& header, Page& page, uint8_t greatest);

  // Whether it is plain to see that the first `count` levels are all this one.
  bool startsWith(uint8_t level, uint64_t count);
  void read(size_t count, uint8_t* out);

 private:
  LevelDecoder(const PageHeader& header, ValueEncoding encoding, Bytes apart, PageBody& body,
               uint8_t greatest);

  HybridDecoder runs_;
  // In place of runs, for the deprecated BIT_PACKED encoding.
  const uint8_t* bits_ = nullptr;
  uint32_t width_ = 0;
  uint64_t next_ = 0;
};

size_t countAtLeast(const uint8_t* levels, size_t count, uint8_t least);
// flags[i] = levels[i] >= least, and the opposite.
void flagAtLeast(const uint8_t* levels, size_t count, uint8_t least, uint8_t* flags);
void flagBelow(const uint8_t* levels, size_t count, uint8_t least, uint8_t* flags);
// Copies the levels that are at least that.
void keepAtLeast(const uint8_t* levels, size_t count, uint8_t least, uint8_t* out);

// The place of the `starts`-th repetition level 0, counting from 1, which sets `starts` to 0. If there are
// fewer, it is lowered by their number and the result is `count`.
size_t findRowStart(const uint8_t* repetition, size_t count, uint64_t& starts);

// Tells the entries that begin a value of some node of the schema, NULL or not.
struct SlotTest {
  uint8_t maxRepetition;
  uint8_t minDefinition;
};

struct LevelSpan {
  const uint8_t* repetition;
  const uint8_t* definition;
  size_t count;
};

// Returns the number of lists. For each, sets `levels` to its definition level and `starts` to the number of
// elements before it; one more start follows the last. Both have room for a list in each entry.
uint32_t findLists(LevelSpan span, SlotTest list, SlotTest element, uint32_t* starts, uint8_t* levels);

}  // namespace rubato::parquet
