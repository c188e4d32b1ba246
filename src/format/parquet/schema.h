#pragma once

#include <string_view>
#include <vector>

#include "format/parquet/metadata.h"
#include "type/type.h"

namespace rubato::parquet {

// How a stored value becomes one of the column's SQL type.
enum class Conversion : uint8_t {
  kSame,  // boolean, 64-bit integers, double
  kInt32,
  kSmallInteger,  // an INT32 that must fit fewer bits
  kUnsigned32,
  kUnsigned64,
  kFloat,
  kFloat16,
  kMilliseconds,
  kNanoseconds,
  kInt96,
  kBigEndian,  // a decimal in bytes
  kString,
};

// A top-level column of a file.
struct FileColumn {
  std::string_view name;
  // Unknown if the column cannot be read; what follows then means nothing.
  Type type;
  // Its place among the chunks of a row group.
  size_t leaf = 0;
  StoredType stored = StoredType::kBoolean;
  // Bytes a stored value, counting a boolean as one; 0 for BYTE_ARRAY.
  uint32_t storedWidth = 0;
  Conversion conversion = Conversion::kSame;
  bool optional = false;
};

struct FileSchema {
  std::vector<FileColumn> columns;
  size_t leaves = 0;
};

FileSchema interpretSchema(std::span<const SchemaElement> elements);

}  // namespace rubato::parquet
