#include "connector/files/partitions.h"

#include <fmt/ranges.h>

#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "type/calendar.h"
#include "type/value_text.h"

namespace rubato {
namespace {

constexpr std::string_view kNullMarker = "__HIVE_DEFAULT_PARTITION__";

template <typename T>
std::optional<T> parseWhole(std::string_view text, int base = 10) {
  T value{};
  const char* const begin = text.begin();
  const auto [end, error] = std::from_chars(begin, text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// Hive's escapes are %XX and nothing else: '+' is no space, and a stray '%' stands for itself.
std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool mayEscape = text[i] == '%' && i + 2 < text.size();
    const auto byte = mayEscape ? parseWhole<uint8_t>(text.substr(i + 1, 2), 16) : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return plain;
}

struct PartitionPath {
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

PartitionPath parsePath(const ListedFile& file) {
  PartitionPath result;
  const std::string_view path = file.path;
  for (size_t begin = file.rootLength, end = 0; (end = path.find('/', begin)) != path.npos; begin = end + 1) {
    const std::string_view folder = path.substr(begin, end - begin);
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == folder.npos) continue;
    std::string key = asciiLower(unescape(folder.substr(0, equals)));
    if (std::ranges::count(result.keys, key) > 0) {
      fail(ErrorCode::kHiveInvalidMetadata, "The path '{}' has the partition key '{}' twice", path, key);
    }
    result.keys.push_back(std::move(key));
    result.values.push_back(unescape(folder.substr(equals + 1)));
  }
  return result;
}

std::optional<int64_t> parseDate(std::string_view text) {
  if (text.size() != std::string_view("2024-02-29").size()) return std::nullopt;
  const auto year = parseWhole<uint16_t>(text.substr(0, 4));
  const auto month = parseWhole<uint8_t>(text.substr(5, 2));
  const auto day = parseWhole<uint8_t>(text.substr(8, 2));
  return year && month && day ? std::optional(toDays({*year, *month, *day})) : std::nullopt;
}

// Nothing unless the value prints as this very text, so that no two folders come to mean the same.
std::optional<Value> parseExactly(const Type& type, const std::string& text) {
  if (text == kNullMarker) return Value::null(type);
  if (type.isText()) return Value::varchar(text);
  const std::optional<int64_t> number = type.isInteger() ? parseWhole<int64_t>(text) : parseDate(text);
  if (!number) return std::nullopt;
  std::string printed;
  appendIntegerText(printed, type, *number);
  return printed == text ? std::optional(Value::ofInteger(type, *number)) : std::nullopt;
}

PartitionColumn typeColumn(std::span<const PartitionPath> paths, size_t key) {
  for (const Type& type : {Type::bigint(), Type::date(), Type::varchar()}) {
    PartitionColumn column{{paths.front().keys[key], type}};
    for (const PartitionPath& path : paths) {
      std::optional<Value> value = parseExactly(type, path.values[key]);
      if (!value) break;
      column.values.push_back(std::move(*value));
    }
    if (column.values.size() < paths.size()) continue;
    if (type.isText() || !std::ranges::all_of(column.values, &Value::isNull)) return column;
  }
  bug("a partition value that is not text");
}

}  // namespace

std::vector<PartitionColumn> partitionColumns(std::span<const ListedFile> files) {
  std::vector<PartitionPath> paths;
  for (const ListedFile& file : files) {
    paths.push_back(parsePath(file));
    if (paths.back().keys == paths.front().keys) continue;
    fail(ErrorCode::kHivePartitionSchemaMismatch, "The partition keys are [{}] in '{}' but [{}] in '{}'",
         fmt::join(paths.front().keys, ", "), files.front().path, fmt::join(paths.back().keys, ", "),
         file.path);
  }
  std::vector<PartitionColumn> columns;
  columns.reserve(paths.front().keys.size());
  for (size_t key = 0; key < paths.front().keys.size(); ++key) columns.push_back(typeColumn(paths, key));
  return columns;
}

}  // namespace rubato
