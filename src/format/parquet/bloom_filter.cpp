#include "format/parquet/bloom_filter.h"

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <cmath>

#include "format/parquet/column_reader.h"
#include "format/parquet/thrift.h"
#include "type/calendar.h"

namespace rubato::parquet {
namespace {

constexpr uint64_t kBlockBytes = 32;

template <typename T>
std::string bytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string bigEndian(Int128 value, size_t width) {
  std::string bytes(width, 0);
  for (size_t i = width; i-- > 0; value >>= 8) bytes[i] = static_cast<char>(value);
  return bytes;
}

// The bytes that a writer hashes. Nothing for a value that may be stored in several ways.
std::optional<std::string> storedBytes(const FileColumn& column, const Value& value) {
  if (column.type.isFloating() && (value.asDouble() == 0 || std::isnan(value.asDouble())))
    return std::nullopt;
  switch (column.conversion) {
    case Conversion::kSame:
      if (column.stored == StoredType::kBoolean) return std::nullopt;
      return column.type.isFloating() ? bytesOf(value.asDouble()) : bytesOf(value.asInt64());
    case Conversion::kInt32:
    case Conversion::kSmallInteger:
    case Conversion::kUnsigned32:
      return bytesOf(static_cast<uint32_t>(value.asInt64()));
    case Conversion::kUnsigned64:
      return bytesOf(value.asInt64());
    case Conversion::kFloat:
      return bytesOf(static_cast<float>(value.asDouble()));
    case Conversion::kMilliseconds:
      return bytesOf(value.asInt64() / kMicrosPerMilli);
    case Conversion::kNanoseconds:
      return bytesOf(static_cast<int64_t>(value.asInt128() / 1000));
    case Conversion::kBigEndian:
      if (column.storedWidth == 0 || column.storedWidth > sizeof(Int128)) return std::nullopt;
      return bigEndian(value.asInt128(), column.storedWidth);
    case Conversion::kUuid:
      return bigEndian(value.asInt128() ^ kUuidBias, sizeof(Int128));
    case Conversion::kString:
      return value.asString();
    default:
      return std::nullopt;
  }
}

// Where the blocks are; nothing unless the filter is of the one kind that the format defines.
std::optional<FileRange> locateBlocks(const InputFile& file, uint64_t offset) {
  constexpr uint64_t kMaxHeaderBytes = 64;
  require(offset < file.size(), "a Bloom filter lies outside the file");
  const PodVector<uint8_t> header =
      readMetadata(file, {offset, std::min(kMaxHeaderBytes, file.size() - offset)});
  ThriftReader in(header);
  uint64_t size = 0;
  int usualChoices = 0;
  in.fields([&](int id) {
    if (id == 1) size = in.count();
    // The algorithm, the hash and the compression.
    if (id >= 2 && id <= 4) in.fields([&](int choice) { usualChoices += choice == 1; });
  });
  if (usualChoices != 3 || size == 0 || size % kBlockBytes != 0 || size > INT32_MAX) return std::nullopt;
  return FileRange{offset + header.size() - in.rest().size(), size};
}

bool blockHolds(const uint8_t* block, uint32_t key) {
  constexpr uint32_t kSalts[] = {0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                 0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};
  for (size_t word = 0; word < std::size(kSalts); ++word) {
    if ((load<uint32_t>(block + 4 * word) >> (key * kSalts[word] >> 27) & 1) == 0) return false;
  }
  return true;
}

}  // namespace

bool mayHoldAny(const InputFile& file, const FileColumn& column, const ColumnChunk& chunk,
                std::span<const Value> values) {
  if (chunk.inaccessible || chunk.bloomFilterOffset == 0) return true;
  std::vector<uint64_t> hashes;
  for (const Value& value : values) {
    const std::optional<std::string> bytes = storedBytes(column, value);
    if (!bytes) return true;
    hashes.push_back(XXH64(bytes->data(), bytes->size(), 0));
  }
  const std::optional<FileRange> blocks = locateBlocks(file, chunk.bloomFilterOffset);
  if (!blocks) return true;
  // A value touches one block, so a few values need not have the whole filter read.
  constexpr size_t kMaxSingleReads = 2;
  const bool whole = hashes.size() > kMaxSingleReads;
  const PodVector<uint8_t> all = whole ? readMetadata(file, *blocks) : PodVector<uint8_t>();
  return std::ranges::any_of(hashes, [&](uint64_t hash) {
    const uint64_t place = ((hash >> 32) * (blocks->size / kBlockBytes) >> 32) * kBlockBytes;
    const auto key = static_cast<uint32_t>(hash);
    if (whole) return blockHolds(all.data() + place, key);
    return blockHolds(readMetadata(file, {blocks->offset + place, kBlockBytes}).data(), key);
  });
}

}  // namespace rubato::parquet
