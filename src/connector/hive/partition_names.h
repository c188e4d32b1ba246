#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connector/hive/metastore.h"
#include "type/value.h"

namespace rubato::hive {

// Stands for NULL, and for the empty string.
inline constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

// Hive's %XX escapes for a key or a value in a folder's name.
std::string escapePathName(std::string_view text);
// '+' is no space, and a stray '%' stands for itself.
std::string unescapePathName(std::string_view text);

// "day=2024-01-01/city=a%2Fb", from unescaped values.
std::string partitionName(std::span<const HiveColumn> keys, std::span<const std::string> values);
// The unescaped values in such a name.
std::vector<std::string> partitionValues(std::string_view name);

// Whether an integer type holds the number.
bool fitsInteger(const Type& type, int64_t number);
// How many bytes the first `count` code points take.
size_t bytesOfCodePoints(std::string_view text, size_t count);

bool isPartitionKeyType(const Type& type);
// The unescaped text that Trino stores for a key's value.
std::string partitionValueText(const Value& value);
// The reverse; nothing if the text is no value of that type.
std::optional<Value> parsePartitionValue(std::string_view text, const Type& type);

}  // namespace rubato::hive
