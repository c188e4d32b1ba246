#include "format/text/text_blocks.h"

#include <deque>
#include <mutex>

#include "base/current_query.h"
#include "base/query_context.h"

namespace rubato::text {
namespace {

// A block and what is parsed from it stay in the processor's second-level cache.
constexpr size_t kBlockBytes = 128 << 10;
constexpr size_t kLongestRecord = 128 << 20;
constexpr uint64_t kGroupBytes = 4 << 20;

std::string_view viewOf(const PodVector<char>& text) { return {text.data(), text.size()}; }

// Hands out a text's blocks in order.
class BlockCutter {
 public:
  BlockCutter(const InputFile& file, const TextCoding& coding, uint64_t start, const Syntax& syntax)
      : source_(openText(file, coding)), syntax_(syntax), offset_(start) {
    source_->skip(start);
  }

  // Of the next block.
  uint64_t offset() const { return offset_; }

  // Leaves `text` empty at the end.
  void next(PodVector<char>& text) {
    std::ranges::copy(carried_, text.resize(carried_.size()));
    size_t whole = 0;
    while (whole == 0) {
      const size_t before = text.size();
      if (before >= kLongestRecord) {
        throw Fault(
            0, fmt::format("starts a record of over {} MB; is a quote not closed?", kLongestRecord >> 20));
      }
      const size_t wanted = std::max(kBlockBytes, before);
      const size_t got = source_->read(text.resize(before + wanted) + before, wanted);
      text.resize(before + got);
      if (text.empty()) return;
      whole = syntax_.wholeRecords(viewOf(text), got < wanted);
    }
    carried_ = viewOf(text).substr(whole);
    text.resize(whole);
    offset_ += whole;
  }

 private:
  std::unique_ptr<TextSource> source_;
  const Syntax& syntax_;
  uint64_t offset_;
  std::string carried_;
};

// Calls visit(offset) with the offset after each line, until it returns false.
void forEachLineEnd(const InputFile& file, const TextCoding& coding, FunctionRef<bool(uint64_t)> visit) {
  const std::unique_ptr<TextSource> source = openText(file, coding);
  uint64_t offset = 0;
  char previous = 0;
  for (std::string chunk; !(chunk = source->readText(kBlockBytes)).empty();) {
    checkCurrentQuery();
    for (const char c : chunk) {
      if ((previous == '\n' || (previous == '\r' && c != '\n')) && !visit(offset)) return;
      previous = c;
      ++offset;
    }
  }
  visit(offset);
}

struct LoadedBlock {
  uint64_t firstRow = 0;
  uint64_t endRow = 0;
  PodVector<char> text;
  std::unique_ptr<Records> records;
};

}  // namespace

size_t indexingWorkers() { return currentQuery() ? currentQuery()->workers() : 1; }

BlockIndex indexBlocks(const InputFile& file, const TextCoding& coding, uint64_t start, const Syntax& syntax,
                       FunctionRef<size_t(size_t, std::string_view, uint64_t)> countRows) {
  BlockCutter cutter(file, coding, start, syntax);
  std::mutex mutex;
  std::deque<Block> blocks;
  std::optional<Fault> firstFault;
  bool stopped = false;

  const auto indexNext = [&](size_t worker, PodVector<char>& text) {
    std::unique_lock lock(mutex);
    if (stopped) return false;
    const uint64_t offset = cutter.offset();
    try {
      stopped = true;
      cutter.next(text);
      if (text.empty()) return false;
      stopped = false;
      Block& block =
          blocks.emplace_back(Block{.offset = offset, .bytes = static_cast<uint32_t>(text.size())});
      lock.unlock();
      block.rows = countRows(worker, viewOf(text), offset);
      return true;
    } catch (Fault& fault) {
      if (!lock) lock.lock();
      stopped = true;
      fault.offset += offset;
      if (!firstFault || fault.offset < firstFault->offset) firstFault = fault;
      return false;
    }
  };
  const auto work = [&](size_t /*thread*/, size_t worker) {
    for (PodVector<char> text; indexNext(worker, text);) checkCurrentQuery();
  };
  if (QueryContext* query = currentQuery(); query && file.size() > kBlockBytes) {
    query->parallelFor(indexingWorkers(), work);
  } else {
    work(0, 0);
  }
  if (firstFault) failAtLine(file, coding, *firstFault);
  return {coding, {blocks.begin(), blocks.end()}};
}

uint64_t offsetAfterLines(const InputFile& file, const TextCoding& coding, uint64_t lines) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (lines == 0)
    return openText(file, coding)->readText(kByteOrderMark.size()) == kByteOrderMark ? kByteOrderMark.size()
                                                                                     : 0;
  uint64_t found = 0;
  forEachLineEnd(file, coding, [&](uint64_t offset) {
    found = offset;
    return --lines > 0;
  });
  return found;
}

void failAtLine(const InputFile& file, const TextCoding& coding, const Fault& fault) {
  uint64_t line = 1;
  forEachLineEnd(file, coding, [&](uint64_t offset) {
    line += offset <= fault.offset;
    return offset < fault.offset;
  });
  fail(ErrorCode::kHiveBadData, "line {} {}", line, fault.problem);
}

// Keeps the blocks of the batch at hand, which all columns share.
class TextFooter::Reader final : public GroupReader {
 public:
  Reader(const TextFooter& footer, const Group& group, const InputFile& file)
      : footer_(footer), group_(group), file_(file), source_(openText(file, footer.coding_)) {}

  std::vector<Zone> zones(size_t /*column*/) override { return {}; }
  std::unique_ptr<ColumnReader> column(const FieldSpec& field) override {
    return std::make_unique<CellReader>(*this, field.index);
  }

 private:
  class CellReader final : public ColumnReader {
   public:
    CellReader(Reader& group, size_t column) : group_(group), column_(column) {}

    VectorPtr read(uint64_t firstRow, const uint32_t* rows, uint32_t count) override {
      const TextFooter& footer = group_.footer_;
      group_.dropBlocksBefore(firstRow);
      Cells wanted(count);
      for (uint32_t i = 0; i < count;) {
        const auto rowAt = [&](uint32_t index) { return firstRow + (rows ? rows[index] : index); };
        if (rowAt(i) >= held_.end) hold(group_.blockOf(rowAt(i), firstRow));
        for (; i < count && rowAt(i) < held_.end; ++i) wanted[i] = cells_[rowAt(i) - held_.begin];
      }
      return footer.syntax_->decode(std::move(wanted), footer.columns_[column_].type);
    }

   private:
    void hold(const LoadedBlock& block) {
      block.records->column(group_.footer_.sources_[column_], cells_);
      held_ = {block.firstRow, block.endRow};
    }

    Reader& group_;
    size_t column_;
    RowRange held_;
    Cells cells_;
  };

  void dropBlocksBefore(uint64_t row) {
    while (!loaded_.empty() && loaded_.front().endRow <= row) loaded_.pop_front();
  }

  // Another column may yet want any row from `batchStart` on.
  const LoadedBlock& blockOf(uint64_t row, uint64_t batchStart) {
    while (nextRow_ <= row) {
      const Block& block = group_.blocks.at(nextBlock_++);
      nextRow_ += block.rows;
      if (nextRow_ > batchStart) load(block);
    }
    return *std::ranges::find_if(loaded_, [&](const LoadedBlock& block) { return row < block.endRow; });
  }

  void load(const Block& block) {
    LoadedBlock loaded{
        .firstRow = nextRow_ - block.rows, .endRow = nextRow_, .text = PodVector<char>(block.bytes)};
    source_->skip(block.offset - offset_);
    loaded.text.resize(source_->read(loaded.text.data(), block.bytes));
    offset_ = block.offset + block.bytes;
    try {
      loaded.records = footer_.syntax_->parse(viewOf(loaded.text));
    } catch (const Fault& fault) {
      failAtLine(file_, footer_.coding_, Fault(block.offset + fault.offset, fault.problem));
    }
    if (loaded.records->count() < block.rows)
      fail(ErrorCode::kHiveCursorError, "it changed while the query was running");
    loaded_.push_back(std::move(loaded));
  }

  const TextFooter& footer_;
  const Group& group_;
  const InputFile& file_;
  std::unique_ptr<TextSource> source_;
  uint64_t offset_ = 0;
  size_t nextBlock_ = 0;
  uint64_t nextRow_ = 0;
  std::deque<LoadedBlock> loaded_;
};

TextFooter::TextFooter(BlockIndex index, std::shared_ptr<const Syntax> syntax,
                       std::vector<ColumnSchema> columns, std::vector<size_t> sources)
    : coding_(std::move(index.coding)),
      syntax_(std::move(syntax)),
      columns_(std::move(columns)),
      sources_(std::move(sources)) {
  for (const Block& block : index.blocks) {
    if (block.rows == 0) continue;
    if (groups_.empty() || (coding_.seekable() && groups_.back().bytes >= kGroupBytes))
      groups_.emplace_back();
    groups_.back().blocks.push_back(block);
    groups_.back().bytes += block.bytes;
    groups_.back().rows += block.rows;
  }
}

// Whole records are held for a batch, so long ones count as many elements.
uint64_t TextFooter::elementsPerRow(size_t group, size_t /*column*/) const {
  constexpr uint64_t kBytesPerElement = 16;
  return 1 + groups_[group].bytes / groups_[group].rows / kBytesPerElement;
}

void TextFooter::prefetch(size_t group, const InputFile& file, std::span<const size_t> /*columns*/) const {
  const std::vector<Block>& blocks = groups_[group].blocks;
  const ByteRange all{blocks.front().offset,
                      blocks.back().offset + blocks.back().bytes - blocks.front().offset};
  if (coding_.seekable()) file.prefetch({&all, 1});
}

std::unique_ptr<GroupReader> TextFooter::openGroup(size_t group, const InputFile& file) const {
  return std::make_unique<Reader>(*this, groups_[group], file);
}

}  // namespace rubato::text
