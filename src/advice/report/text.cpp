#include <fmt/ranges.h>

#include "advice/report/sections.h"

namespace rubato::advice {
namespace {

std::string onOneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool isBlank = c == ' ' || c == '\n' || c == '\r' || c == '\t';
    if (!isBlank || !line.ends_with(' ')) line += isBlank ? ' ' : c;
  }
  return line;
}

void appendRows(std::string& out, const Section& section) {
  std::vector<size_t> widths;
  widths.reserve(section.headings.size());
  for (const std::string& heading : section.headings) widths.push_back(heading.size());
  for (const std::vector<std::string>& row : section.rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  widths.back() = 0;
  const auto appendRow = [&](const std::vector<std::string>& row) {
    for (size_t i = 0; i < row.size(); ++i) out += fmt::format("  {:{}}", onOneLine(row[i]), widths[i]);
    out += '\n';
  };
  appendRow(section.headings);
  std::ranges::for_each(section.rows, appendRow);
}

}  // namespace

std::string asText(const Report& report) {
  std::string out = fmt::format("{}\n", fmt::join(summaryOf(report), "\n"));
  for (const TableAdvice& table : report.tables) {
    out += fmt::format("\n{}\n  {}\n", onOneLine(table.table), onOneLine(summaryOf(table)));
    const LayoutOption* option = table.advised();
    if (!option) continue;
    out += '\n';
    appendRows(out, optionsOf(table));
    out += '\n';
    for (const std::string& note : option->rewrite.notes) out += fmt::format("-- {}\n", onOneLine(note));
    out += scriptOf(option->rewrite);
  }
  for (const Section& section : listsOf(report)) {
    out += fmt::format("\n{}\n", section.title);
    appendRows(out, section);
  }
  return out;
}

}  // namespace rubato::advice
