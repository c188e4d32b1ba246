#pragma once

#include <deque>
#include <functional>

#include "format/file_format.h"
#include "format/parquet/chunk_values.h"
#include "format/parquet/levels.h"

namespace rubato::parquet {

inline constexpr const char* kUnevenColumns = "the columns of one list disagree on its length";

// Reads one node of the schema. A slot is the place of one of its values, NULL or not: a row of the group
// or, inside lists, an element of the innermost, counted from the first of the loaded rows.
class NodeReader {
 public:
  virtual ~NodeReader() = default;

  // Slots lie past those of earlier calls. Unless `levels` is null, it gets the definition level of each.
  virtual VectorPtr read(const Wanted& slots, uint8_t* levels) = 0;
};

using NodeReaderPtr = std::unique_ptr<NodeReader>;

// For a leaf outside all lists. The file and the chunk outlive the reader.
NodeReaderPtr makeFlatReader(const InputFile& file, FileColumn column, const ColumnChunk& chunk);

// A leaf inside lists. It holds the levels of a stretch of rows, from which the lists above it take their
// shape, and keeps their pages until it is told which values are wanted.
class RepeatedLeaf final : public NodeReader {
 public:
  // Gives the first row of each page, or nothing. Called only when there are rows to jump.
  using PageIndexSource = std::function<std::vector<uint64_t>()>;

  RepeatedLeaf(const InputFile& file, FileColumn column, const ColumnChunk& chunk, PageIndexSource index);

  // The rows lie past those of earlier calls. They are loaded only if they are asked for.
  void moveTo(uint64_t firstRow, uint64_t endRow) { unloaded_ = {firstRow, endRow}; }
  LevelSpan levels();

  // At most once for each move.
  VectorPtr read(const Wanted& slots, uint8_t* levels) override;

 private:
  struct OpenPage {
    // Counted as `firstValue_` is.
    uint64_t firstValue;
    PageValues values;
  };

  void load(RowRange rows);
  size_t countValues(size_t begin, size_t end) const;
  void jumpTowards(uint64_t row);
  size_t findRow(uint64_t rowsAhead, bool dropsPassed);
  void dropUpTo(size_t entry);
  bool decodeMore();
  void openNextPage();
  Wanted locate(const Wanted& slots, uint8_t* levels, ChunkValues::Output& output);

  ChunkValues chunk_;
  PageIndexSource indexSource_;
  std::optional<std::vector<uint64_t>> pageRows_;
  size_t pagesPassed_ = 0;
  uint64_t unopenedEntries_;
  std::deque<OpenPage> pages_;

  // Of the last open page.
  LevelDecoder repetitionDecoder_;
  LevelDecoder definitionDecoder_;
  uint64_t undecodedEntries_ = 0;
  uint64_t decodedValues_ = 0;

  std::optional<RowRange> unloaded_;
  // The loaded rows are the entries from `begin_` to `end_`; those after are decoded ahead.
  PodVector<uint8_t> repetition_{0};
  PodVector<uint8_t> definition_{0};
  size_t begin_ = 0;
  size_t end_ = 0;
  uint64_t endRow_ = 0;
  // Every entry from here on has a value.
  size_t denseFrom_ = 0;
  // The number of values before `begin_`, those of pages that were jumped left out.
  uint64_t firstValue_ = 0;

  PodVector<uint8_t> slotLevels_;
  ValueLocator locator_;
};

}  // namespace rubato::parquet
