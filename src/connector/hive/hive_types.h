#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "type/type.h"

namespace rubato::hive {

// The type that Hive spells so, such as "array<struct<a:int>>", with timestamps of that precision. Nothing
// for a type that Trino lacks too. Throws HIVE_INVALID_METADATA if the text is no type.
std::optional<Type> parseHiveType(std::string_view text, int timestampPrecision);

// Throws NOT_SUPPORTED, as Trino does, for a type that Hive cannot store. Any timestamp is "timestamp".
std::string hiveTypeName(const Type& type);

}  // namespace rubato::hive
