#pragma once

#include <string_view>
#include <vector>

#include "base/int128.h"
#include "format/parquet/metadata.h"
#include "type/session_time.h"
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
  kInstant,
  kTime,
  kInt96,
  kUuid,
  kNothing,    // the column is always NULL
  kBigEndian,  // a decimal in bytes
  kString,
};

// Flips between a UUID's bytes, as a big-endian number, and its form in a vector.
inline constexpr Int128 kUuidBias = static_cast<Int128>(UInt128{1} << 127);

// A column of a file, or a field, element, key or value inside one.
struct FileColumn {
  std::string_view name;
  // Unknown if it is always NULL, or has a problem.
  Type type;
  // The place of its first leaf among the chunks of a row group.
  size_t leaf = 0;

  // Leaves only.
  StoredType stored = StoredType::kBoolean;
  // Bytes a stored value, counting a boolean as one; 0 for BYTE_ARRAY.
  uint32_t storedWidth = 0;
  Conversion conversion = Conversion::kSame;

  // Whether it can be NULL, if only because a row around it is.
  bool optional = false;
  // The number of lists around it.
  uint8_t repetitionLevel = 0;
  // The definition levels from which the innermost list has an element, and from which this is not NULL.
  uint8_t slotLevel = 0;
  uint8_t valueLevel = 0;
  bool isTopLevel = true;
  ZoneId int96Zone = kUtcZone;

  size_t leafCount = 0;
  // Among the schema's nodes; one for each child of the type.
  std::vector<size_t> children;
  // Why it cannot be read, as a sentence about it goes on; null if it can.
  const char* problem = nullptr;
};

struct FileSchema {
  // The top-level columns come first.
  std::vector<FileColumn> nodes;
  size_t columnCount = 0;
  size_t leaves = 0;
};

FileSchema interpretSchema(std::span<const SchemaElement> elements);

}  // namespace rubato::parquet
