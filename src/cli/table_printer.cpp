#include "cli/table_printer.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/text_parts.h"
#include "cli/terminal_text.h"
#include "engine/value_display.h"

namespace rubato {
namespace {

constexpr size_t kBlockRows = 10'000;
constexpr size_t kBlockBytes = size_t{16} << 20;
// Other values are not padded to match one that is wider than any screen.
constexpr size_t kMaxColumnWidth = 1000;
// Sixteen bytes of varbinary a line.
constexpr size_t kHexLineSize = 48;

enum class Align : uint8_t { kLeft, kCenter, kRight };

size_t cellWidth(std::string_view cell) {
  size_t width = 0;
  for (const std::string_view line : split(cell, "\n")) width = std::max(width, displayWidth(line));
  return std::min(width, kMaxColumnWidth);
}

void appendPadded(std::string& out, std::string_view line, size_t width, Align align) {
  const size_t spare = width - std::min(width, displayWidth(line));
  const size_t before = align == Align::kRight ? spare : align == Align::kCenter ? spare / 2 : 0;
  out.append(before, ' ').append(line).append(spare - before, ' ');
}

std::string markdownText(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (std::string_view("\\`*_{}[]<>()#+!|").find(byte) != std::string_view::npos) escaped += '\\';
    escaped += byte == '\n' ? std::string_view("<br>") : std::string_view(&byte, 1);
  }
  return escaped;
}

}  // namespace

std::string TablePrinter::cellText(std::string_view text) const {
  return layout_ == Layout::kMarkdown ? markdownText(printable(text)) : printable(text);
}

void TablePrinter::begin(const std::vector<ColumnSchema>& columns) {
  for (const ColumnSchema& column : columns) {
    std::string name = cellText(column.name);
    std::ranges::replace(name, '\n', ' ');
    widths_.push_back(std::max<size_t>(1, cellWidth(name)));
    names_.push_back(std::move(name));
    numeric_.push_back(column.type.isNumeric());
  }
}

void TablePrinter::append(const Batch& batch) {
  std::string text;
  for (uint32_t row = 0; row < batch.rows(); ++row) {
    Row& cells = block_.emplace_back();
    for (size_t column = 0; column < batch.width(); ++column) {
      text.clear();
      appendDisplayText(text, *batch.column(column), row);
      if (batch.column(column)->type().is(TypeKind::kVarbinary)) {
        for (size_t space = kHexLineSize - 1; space < text.size(); space += kHexLineSize) text[space] = '\n';
      }
      cells.push_back(cellText(text));
      widths_[column] = std::max(widths_[column], cellWidth(cells.back()));
      blockBytes_ += text.size();
    }
    if (block_.size() == kBlockRows || blockBytes_ >= kBlockBytes) printBlock();
  }
}

void TablePrinter::finish() {
  printBlock();
  if (layout_ == Layout::kAligned) {
    output_.text() += fmt::format("({} row{})\n", printedRows_, printedRows_ == 1 ? "" : "s");
  } else if (layout_ == Layout::kVertical && printedRows_ == 0) {
    output_.text() += "(no rows)\n";
  }
}

void TablePrinter::printBlock() {
  if (layout_ == Layout::kAuto) {
    const size_t needed = std::accumulate(widths_.begin(), widths_.end(), 3 * widths_.size() - 1);
    const size_t available = terminalWidth(STDOUT_FILENO);
    layout_ = available > 0 && needed > available ? Layout::kVertical : Layout::kAligned;
  }
  if (layout_ == Layout::kAligned) printAligned();
  if (layout_ == Layout::kVertical) printVertical();
  if (layout_ == Layout::kMarkdown) printMarkdown();
  printedRows_ += block_.size();
  block_.clear();
  blockBytes_ = 0;
}

void TablePrinter::printAligned() {
  std::string& out = output_.text();
  if (printedRows_ == 0) {
    std::string rule;
    for (size_t i = 0; i < names_.size(); ++i) {
      out += i > 0 ? "|" : "";
      appendPadded(out, names_[i], widths_[i] + 2, Align::kCenter);
      rule.append(i > 0 ? "+" : "").append(widths_[i] + 2, '-');
    }
    out += "\n" + rule + "\n";
  }
  for (const Row& row : block_) printAlignedRow(row);
}

// A plus sign marks a value that goes on in the next line.
void TablePrinter::printAlignedRow(const Row& row) {
  std::vector<std::vector<std::string_view>> cells;
  size_t height = 1;
  for (const std::string& cell : row) height = std::max(height, cells.emplace_back(split(cell, "\n")).size());
  std::string& out = output_.text();
  for (size_t line = 0; line < height; ++line) {
    for (size_t i = 0; i < cells.size(); ++i) {
      out += i > 0 ? "| " : " ";
      appendPadded(out, line < cells[i].size() ? cells[i][line] : "", widths_[i],
                   numeric_[i] ? Align::kRight : Align::kLeft);
      out += line + 1 < cells[i].size() ? '+' : ' ';
    }
    out += '\n';
    output_.flushIfFull();
  }
}

void TablePrinter::printVertical() {
  size_t nameWidth = 0;
  size_t valueWidth = 0;
  for (const std::string& name : names_) nameWidth = std::max(nameWidth, cellWidth(name));
  for (const Row& row : block_) {
    for (const std::string& cell : row) valueWidth = std::max(valueWidth, cellWidth(cell));
  }
  std::string& out = output_.text();
  size_t number = printedRows_;
  for (const Row& row : block_) {
    std::string heading = fmt::format("-[ RECORD {} ]", ++number);
    if (heading.size() <= nameWidth + 1) heading.append(nameWidth + 1 - heading.size(), '-') += '+';
    heading.resize(std::max(heading.size(), nameWidth + valueWidth + 3), '-');
    out += heading + "\n";
    for (size_t i = 0; i < row.size(); ++i) {
      std::string_view name = names_[i];
      for (const std::string_view line : split(row[i], "\n")) {
        appendPadded(out, std::exchange(name, ""), nameWidth, Align::kLeft);
        out.append(" | ").append(line) += '\n';
        output_.flushIfFull();
      }
    }
  }
}

void TablePrinter::printMarkdown() {
  std::string& out = output_.text();
  const auto printRow = [&](const Row& row) {
    for (size_t i = 0; i < row.size(); ++i) {
      out += "| ";
      appendPadded(out, row[i], widths_[i], numeric_[i] ? Align::kRight : Align::kLeft);
      out += ' ';
    }
    out += "|\n";
    output_.flushIfFull();
  };
  if (printedRows_ == 0) {
    printRow(names_);
    for (size_t i = 0; i < names_.size(); ++i)
      out.append("| ").append(widths_[i], '-') += numeric_[i] ? ':' : ' ';
    out += "|\n";
  }
  for (const Row& row : block_) printRow(row);
}

}  // namespace rubato
