#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rubato {

using Lines = std::vector<std::string>;

// One statement and what is expected of it, or only the blank and comment lines that end a file.
struct Record {
  // The blank and comment lines above it.
  Lines preamble;
  int lineNumber = 0;
  // "query ordered", "error DIVISION_BY_ZERO"; empty if there is only a preamble.
  std::string heading;
  Lines sql;
  // What follows "----", if that is there.
  std::optional<Lines> expected;
};

// Formatting what was parsed gives the same text.
std::vector<Record> parseRecords(std::string_view text);
std::string formatRecords(const std::vector<Record>& records);

// Without the last line feed, if the text ends in one.
Lines linesOf(std::string_view text);

}  // namespace rubato
