#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/parquet/metadata.h"

// libparquet as the tests' writer and oracle, behind a header that is quick to compile.
namespace rubato::parquet {

// The bytes that PLAIN gives a value, without a length and with a byte for a boolean; nothing for NULL.
using Cell = std::optional<std::string>;

struct ColumnToWrite {
  StoredType stored = StoredType::kInt64;
  int32_t fixedLength = -1;
  Annotation annotation;
  bool optional = true;
  std::vector<Cell> cells;
};

struct WriteOptions {
  ValueEncoding encoding = ValueEncoding::kPlain;
  // 0 for no dictionary. Past this size the writer falls back to `encoding`.
  int64_t dictionaryBytes = 0;
  Compression compression = Compression::kNone;
  bool version2 = false;
  bool statistics = true;
  int64_t pageRows = 1000;
  size_t groupRows = 1'000'000;
};

// A file with the one column "c", and a page index if it has statistics.
std::string writeWithLibrary(const ColumnToWrite& column, const WriteOptions& options);

struct ColumnAsRead {
  StoredType stored;
  std::vector<Cell> cells;
};

ColumnAsRead readWithLibrary(const std::string& file, const std::string& column);

}  // namespace rubato::parquet
