#pragma once

#include <vector>

#include "base/function_ref.h"
#include "format/file_format.h"
#include "format/text/text_source.h"
#include "format/text/text_syntax.h"

namespace rubato::text {

// Some whole records, and where they lie in the text.
struct Block {
  uint64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t rows = 0;
};

struct BlockIndex {
  TextCoding coding;
  std::vector<Block> blocks;
};

// How many threads indexBlocks() may use.
size_t indexingWorkers();

// Cuts the text from `start` on into blocks, and calls `countRows` for each, in parallel. The first Fault
// in the text becomes an error that names its line.
BlockIndex indexBlocks(const InputFile& file, const TextCoding& coding, uint64_t start, const Syntax& syntax,
                       FunctionRef<size_t(size_t worker, std::string_view text, uint64_t offset)> countRows);

// Where the text goes on after a byte-order mark and that many lines.
uint64_t offsetAfterLines(const InputFile& file, const TextCoding& coding, uint64_t lines);
[[noreturn]] void failAtLine(const InputFile& file, const TextCoding& coding, const Fault& fault);

// Lets the scan core read blocks: runs of them are its groups.
class TextFooter : public FileFooter {
 public:
  // `sources` says which column of the syntax's records each column is.
  TextFooter(BlockIndex index, std::shared_ptr<const Syntax> syntax, std::vector<ColumnSchema> columns,
             std::vector<size_t> sources);

  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  size_t groupCount() const override { return groups_.size(); }
  uint64_t groupRows(size_t group) const override { return groups_[group].rows; }
  ValueSummary groupSummary(size_t /*group*/, size_t /*column*/) const override { return {}; }
  uint64_t elementsPerRow(size_t group, size_t column) const override;
  uint64_t seekStride(size_t /*group*/) const override { return 0; }
  void prefetch(size_t group, const InputFile& file, std::span<const size_t> columns) const override;
  std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const override;

  void setType(size_t column, Type type) { columns_[column].type = std::move(type); }

 private:
  class Reader;

  struct Group {
    std::vector<Block> blocks;
    uint64_t bytes = 0;
    uint64_t rows = 0;
  };

  TextCoding coding_;
  std::shared_ptr<const Syntax> syntax_;
  std::vector<ColumnSchema> columns_;
  std::vector<size_t> sources_;
  std::vector<Group> groups_;
};

}  // namespace rubato::text
