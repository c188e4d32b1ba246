#pragma once

#include <string>
#include <vector>

#include "cli/printers.h"

namespace rubato {

// The formats for people. It holds rows back, a block at a time, to learn how wide the columns are.
class TablePrinter final : public Printer {
 public:
  // kAuto is kAligned if the first block fits the terminal, and otherwise kVertical.
  enum class Layout : uint8_t { kAuto, kAligned, kVertical, kMarkdown };

  TablePrinter(Layout layout, Output& output) : layout_(layout), output_(output) {}

  void begin(const std::vector<ColumnSchema>& columns) override;
  void append(const Batch& batch) override;
  void finish() override;

 private:
  using Row = std::vector<std::string>;

  std::string cellText(std::string_view text) const;
  void printBlock();
  void printAligned();
  void printAlignedRow(const Row& row);
  void printVertical();
  void printMarkdown();

  Layout layout_;
  Output& output_;
  Row names_;
  std::vector<bool> numeric_;
  std::vector<size_t> widths_;
  std::vector<Row> block_;
  size_t blockBytes_ = 0;
  size_t printedRows_ = 0;
};

}  // namespace rubato
