#include "test_file.h"

#include "base/text_parts.h"

namespace rubato {
namespace {

constexpr std::string_view kDivider = "----";

}  // namespace

Lines linesOf(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "\n");
  return {parts.begin(), parts.end() - (parts.back().empty() ? 1 : 0)};
}

std::vector<Record> parseRecords(std::string_view text) {
  std::vector<Record> records(1);
  int lineNumber = 0;
  for (std::string& line : linesOf(text)) {
    ++lineNumber;
    if (line.empty() && !records.back().heading.empty()) records.emplace_back();
    Record& record = records.back();
    if (record.expected) {
      record.expected->push_back(std::move(line));
    } else if (line == kDivider && !record.heading.empty()) {
      record.expected.emplace();
    } else if (!record.heading.empty()) {
      record.sql.push_back(std::move(line));
    } else if (trim(line).empty() || line.starts_with('#')) {
      record.preamble.push_back(std::move(line));
    } else {
      record.heading = std::move(line);
      record.lineNumber = lineNumber;
    }
  }
  return records;
}

std::string formatRecords(const std::vector<Record>& records) {
  std::string text;
  const auto add = [&](const Lines& lines) {
    for (const std::string& line : lines) text += line + "\n";
  };
  for (const Record& record : records) {
    add(record.preamble);
    if (!record.heading.empty()) add({record.heading});
    add(record.sql);
    if (!record.expected) continue;
    add({std::string(kDivider)});
    add(*record.expected);
  }
  return text;
}

}  // namespace rubato
