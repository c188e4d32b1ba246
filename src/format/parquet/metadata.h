#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "format/parquet/bytes.h"

// The parts of Parquet's Thrift structures that the reader uses. They point into the parsed bytes.
// Enumerations have the format's numbers, and may hold others.
namespace rubato::parquet {

enum class StoredType : int32_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixedBytes
};
enum class Repetition : int32_t { kRequired, kOptional, kRepeated };
enum class Compression : int32_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLz4, kZstd, kLz4Raw };
enum class PageKind : int32_t { kData, kIndex, kDictionary, kDataV2 };

enum class ValueEncoding : int32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle,
  kBitPacked,
  kDeltaBinaryPacked,
  kDeltaLengthByteArray,
  kDeltaByteArray,
  kRleDictionary,
  kByteStreamSplit,
};

// What stored values mean: the logical type or, failing that, the older converted type.
struct Annotation {
  enum class Kind : uint8_t {
    kNone,
    kText,
    kDecimal,
    kDate,
    kTime,
    kTimestamp,
    kInstant,  // a timestamp adjusted to UTC
    kSigned,
    kUnsigned,
    kFloat16,
    kUuid,
    kAlwaysNull,
    kList,
    kMap
  };

  Kind kind = Kind::kNone;
  // Digits of a decimal or of a time's fraction; bits of an integer.
  int32_t precision = 0;
  int32_t scale = 0;
};

struct SchemaElement {
  std::string_view name;
  std::optional<StoredType> type;
  int32_t typeLength = 0;
  Repetition repetition = Repetition::kRequired;
  int32_t children = 0;
  Annotation annotation;
};

struct Statistics {
  std::optional<Bytes> min;
  std::optional<Bytes> max;
  // The bounds are from the deprecated fields, which compare everything as signed.
  bool legacyOrder = false;
  bool maxIsExact = false;
  std::optional<uint64_t> nullCount;
  std::optional<uint64_t> distinctCount;
};

struct FileRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct ColumnChunk {
  FileRange pages;
  FileRange offsetIndex;
  FileRange columnIndex;
  // 0 if it has none.
  uint64_t bloomFilterOffset = 0;
  // Its values, and a mark for each NULL and each empty list.
  uint64_t entries = 0;
  Compression compression = Compression::kNone;
  // Encrypted, or in another file.
  bool inaccessible = false;
  uint64_t uncompressedSize = 0;
  // 0 if the file does not say.
  uint64_t dataPages = 0;
  Statistics statistics;
};

struct RowGroup {
  uint64_t rows = 0;
  std::vector<ColumnChunk> chunks;
};

struct FileMetadata {
  // The tree in preorder, from its root.
  std::vector<SchemaElement> schema;
  std::vector<RowGroup> groups;
  std::string_view createdBy;
  // For each leaf, whether its bounds follow the order of its logical type; empty in old files.
  std::vector<bool> typeOrdered;
};

struct PageHeader {
  PageKind kind = PageKind::kIndex;
  uint32_t compressedSize = 0;
  uint32_t uncompressedSize = 0;
  // NULLs included.
  uint32_t values = 0;
  ValueEncoding encoding = ValueEncoding::kPlain;
  ValueEncoding definitionEncoding = ValueEncoding::kRle;
  ValueEncoding repetitionEncoding = ValueEncoding::kRle;
  // Version 2 keeps its levels in front of the values, and never compresses them.
  uint32_t repetitionBytes = 0;
  uint32_t definitionBytes = 0;
  bool compressed = true;
};

FileMetadata parseFileMetadata(Bytes bytes);
// Removes the header from the front of `bytes`.
PageHeader takePageHeader(Bytes& bytes);
// The first row of each page.
std::vector<uint64_t> parseOffsetIndex(Bytes bytes);
// The statistics of each of the `pages`.
std::vector<Statistics> parseColumnIndex(Bytes bytes, size_t pages);

}  // namespace rubato::parquet
