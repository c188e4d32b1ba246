#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/int128.h"

// liborc, as the writer of the tests' files and as a second reader.
namespace rubato::orc_test {

// A value in the form that vectors have it; a double as its bits.
struct Cell {
  bool isNull = true;
  Int128 number = 0;
  std::string text;

  bool operator==(const Cell&) const = default;
};

struct FileOptions {
  uint64_t seed = 0;
  uint64_t rows = 3000;
  // ORC's number for it.
  int compression = 0;
  uint64_t blockSize = 1024;
  uint64_t stride = 500;
  bool rleV1 = false;
  bool dictionaries = false;
  bool smallStripes = false;
  std::string timeZone = "GMT";
};

// A file with a column of each flat type, and one list, filled with stretches of many patterns.
std::string writeRandomFile(const FileOptions& options);

// A file of one column, c, of type double or string.
std::string writeFile(const std::vector<double>& values, uint64_t stride);
std::string writeFile(const std::vector<std::string>& values, uint64_t stride);

// By top-level column; empty for a nested one.
std::vector<std::vector<Cell>> readWithLiborc(const std::string& file);

}  // namespace rubato::orc_test
