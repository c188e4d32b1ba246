#include "format/parquet/leaf_readers.h"

#include "format/nested_columns.h"

namespace rubato::parquet {
namespace {

// The most levels decoded ahead of need.
constexpr uint64_t kLevelStep = 16384;
constexpr const char* kTooFewRows = "a column has fewer rows than its row group";

class FlatReader final : public NodeReader {
 public:
  FlatReader(const InputFile& file, FileColumn column, const ColumnChunk& chunk)
      : chunk_(file, std::move(column), chunk), valueLevel_(chunk_.column().valueLevel) {}

  VectorPtr read(const Wanted& rows, uint8_t* levels) override {
    ChunkValues::Output output{rows.count};
    for (uint32_t done = 0; done < rows.count;) {
      if (rows[done] >= pageEnd_) openPageOf(rows[done]);
      const Wanted inPage = rows.from(done).below(pageEnd_).relativeTo(pageBegin_);
      Wanted values = inPage;
      if (pageHasNulls_) {
        values = locate(inPage, output.mutableNulls() + done);
        if (levels) pickLevels(inPage, levels_.data(), levels + done);
      } else if (levels) {
        std::memset(levels + done, valueLevel_, inPage.count);
      }
      if (values.count > 0) chunk_.read(page_, values, output);
      done += inPage.count;
    }
    return chunk_.finish(output);
  }

 private:
  void openPageOf(uint64_t row) {
    // Lets the page reader use its buffers again.
    page_ = {};
    while (row >= pageEnd_) {
      pageBegin_ = pageEnd_;
      pageEnd_ += chunk_.nextPage().values;
    }
    const PageHeader& header = chunk_.header();
    Page page = chunk_.loadPage();
    if (valueLevel_ > 0) decoder_ = LevelDecoder::definition(header, page, valueLevel_);
    pageHasNulls_ = valueLevel_ > 0 && !decoder_.startsWith(valueLevel_, header.values);
    nextRow_ = nextValue_ = 0;
    page_ = {header.encoding, std::move(page.body)};
  }

  Wanted locate(const Wanted& rows, uint8_t* nulls) {
    while (nextRow_ < rows[0]) decodeLevels(std::min(kLevelStep, rows[0] - nextRow_));
    const uint64_t firstValue = nextValue_;
    decodeLevels(rows.end() - rows[0]);
    return locator_.locate(rows, levels_.data(), valueLevel_, firstValue, nulls);
  }

  void decodeLevels(size_t rows) {
    levels_.clear();
    decoder_.read(rows, levels_.resize(rows));
    nextRow_ += rows;
    nextValue_ += countAtLeast(levels_.data(), rows, valueLevel_);
  }

  ChunkValues chunk_;
  uint8_t valueLevel_;

  // The open page.
  uint64_t pageBegin_ = 0;
  uint64_t pageEnd_ = 0;
  PageValues page_;
  bool pageHasNulls_ = false;
  LevelDecoder decoder_;
  uint64_t nextRow_ = 0;
  uint64_t nextValue_ = 0;

  PodVector<uint8_t> levels_;
  ValueLocator locator_;
};

void eraseFront(PodVector<uint8_t>& levels, size_t count) {
  std::memmove(levels.data(), levels.data() + count, levels.size() - count);
  levels.resize(levels.size() - count);
}

}  // namespace

NodeReaderPtr makeFlatReader(const InputFile& file, FileColumn column, const ColumnChunk& chunk) {
  return std::make_unique<FlatReader>(file, std::move(column), chunk);
}

RepeatedLeaf::RepeatedLeaf(const InputFile& file, FileColumn column, const ColumnChunk& chunk,
                           PageIndexSource index)
    : chunk_(file, std::move(column), chunk),
      indexSource_(std::move(index)),
      unopenedEntries_(chunk.entries) {}

LevelSpan RepeatedLeaf::levels() {
  if (unloaded_) load(*unloaded_);
  unloaded_.reset();
  return {repetition_.data() + begin_, definition_.data() + begin_, end_ - begin_};
}

size_t RepeatedLeaf::countValues(size_t begin, size_t end) const {
  if (begin >= denseFrom_) return end - begin;
  return countAtLeast(definition_.data() + begin, end - begin, chunk_.column().valueLevel);
}

void RepeatedLeaf::load(RowRange rows) {
  const auto [firstRow, endRow] = rows;
  invariant(firstRow >= endRow_, "a Parquet column is read backwards");
  dropUpTo(end_);
  if (firstRow > endRow_) jumpTowards(firstRow);
  dropUpTo(findRow(firstRow - endRow_, /*dropsPassed=*/true));
  end_ = findRow(endRow - firstRow, /*dropsPassed=*/false);
  endRow_ = endRow;
}

// Only the page index can say which page a row is in; without it, the levels of every page are decoded.
void RepeatedLeaf::jumpTowards(uint64_t row) {
  if (!pageRows_) pageRows_ = indexSource_();
  const size_t pagesUpToRow = std::ranges::upper_bound(*pageRows_, row) - pageRows_->begin();
  if (pagesUpToRow <= pagesPassed_) return;
  dropUpTo(definition_.size());
  pages_.clear();
  undecodedEntries_ = 0;
  for (; pagesPassed_ + 1 < pagesUpToRow; ++pagesPassed_) {
    unopenedEntries_ -= std::min<uint64_t>(chunk_.nextPage().values, unopenedEntries_);
  }
  endRow_ = (*pageRows_)[pagesPassed_];
}

// The entry that starts the row so many after the one at `begin_`, or the end of the chunk after its last
// row.
size_t RepeatedLeaf::findRow(uint64_t rowsAhead, bool dropsPassed) {
  uint64_t starts = rowsAhead + 1;
  for (size_t passed = 0;;) {
    const size_t from = begin_ + passed;
    const size_t found = from + findRowStart(repetition_.data() + from, repetition_.size() - from, starts);
    if (starts == 0) return found;
    if (dropsPassed) dropUpTo(found);
    passed = found - begin_;
    if (passed > kMaxSpanElements) failTooManyElements();
    if (!decodeMore()) {
      require(starts == 1, kTooFewRows);
      return begin_ + passed;
    }
  }
}

void RepeatedLeaf::dropUpTo(size_t entry) {
  firstValue_ += countValues(begin_, entry);
  begin_ = end_ = entry;
  while (pages_.size() > 1 && pages_[1].firstValue <= firstValue_) pages_.pop_front();
}

// Moves what is left to the front. Returns false at the end of the chunk.
bool RepeatedLeaf::decodeMore() {
  while (undecodedEntries_ == 0) {
    if (unopenedEntries_ == 0) return false;
    openNextPage();
  }
  if (begin_ > 0) {
    eraseFront(repetition_, begin_);
    eraseFront(definition_, begin_);
    denseFrom_ -= std::min(denseFrom_, begin_);
    begin_ = end_ = 0;
  }
  const size_t old = definition_.size();
  const size_t added = std::min(kLevelStep, undecodedEntries_);
  repetitionDecoder_.read(added, repetition_.resize(old + added) + old);
  definitionDecoder_.read(added, definition_.resize(old + added) + old);
  undecodedEntries_ -= added;
  const size_t values = countAtLeast(definition_.data() + old, added, chunk_.column().valueLevel);
  if (values < added) denseFrom_ = old + added;
  decodedValues_ += values;
  return true;
}

void RepeatedLeaf::openNextPage() {
  // Lets the page reader use its buffers again.
  if (decodedValues_ == firstValue_) pages_.clear();
  const PageHeader& header = chunk_.nextPage();
  ++pagesPassed_;
  undecodedEntries_ = std::min<uint64_t>(header.values, unopenedEntries_);
  unopenedEntries_ -= undecodedEntries_;
  if (undecodedEntries_ == 0) return;
  Page page = chunk_.loadPage();
  repetitionDecoder_ = LevelDecoder::repetition(header, page, chunk_.column().repetitionLevel);
  definitionDecoder_ = LevelDecoder::definition(header, page, chunk_.column().valueLevel);
  pages_.push_back({decodedValues_, {header.encoding, std::move(page.body)}});
}

VectorPtr RepeatedLeaf::read(const Wanted& slots, uint8_t* levels) {
  ChunkValues::Output output{slots.count};
  const Wanted values = locate(slots, levels, output);
  for (size_t page = 0; output.values < values.count; ++page) {
    const Wanted rest = values.from(output.values);
    const Wanted inPage = page + 1 < pages_.size() ? rest.below(pages_[page + 1].firstValue) : rest;
    if (inPage.count > 0)
      chunk_.read(pages_[page].values, inPage.relativeTo(pages_[page].firstValue), output);
  }
  return chunk_.finish(output);
}

Wanted RepeatedLeaf::locate(const Wanted& slots, uint8_t* levels, ChunkValues::Output& output) {
  const FileColumn& column = chunk_.column();
  const LevelSpan span = this->levels();
  const size_t values = countValues(begin_, end_);
  const size_t slotCount =
      values == span.count ? values : countAtLeast(span.definition, span.count, column.slotLevel);
  require(slots.end() <= slotCount, kUnevenColumns);
  if (values == slotCount) {
    if (levels) std::memset(levels, column.valueLevel, slots.count);
    return {slots.rows, slots.shift + static_cast<int64_t>(firstValue_), slots.count};
  }
  // An empty or NULL list has an entry too, which is no slot.
  const uint8_t* slotLevels = span.definition;
  if (slotCount < span.count) {
    slotLevels_.clear();
    keepAtLeast(span.definition, span.count, column.slotLevel, slotLevels_.resize(slotCount));
    slotLevels = slotLevels_.data();
  }
  if (levels) pickLevels(slots, slotLevels + slots[0], levels);
  const uint64_t firstValue = firstValue_ + countAtLeast(slotLevels, slots[0], column.valueLevel);
  return locator_.locate(slots, slotLevels + slots[0], column.valueLevel, firstValue, output.mutableNulls());
}

}  // namespace rubato::parquet
