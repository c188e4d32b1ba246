#pragma once

#include <unordered_map>

#include "format/file_format.h"

// How a column is read after its type was changed in the metastore.
namespace rubato::hive {

// Whether Trino reads a partition's column of the first type as the table's of the second.
bool canCoercePartition(const Type& from, const Type& to);

enum class Conversion : uint8_t {
  kImpossible,
  // The scan core's own: SQL's CAST, with the fields of rows matched by name.
  kCast,
  // Hive's rule differs from CAST: see withHiveCoercions().
  kHive
};

// How a file's column becomes the table's. Files may differ in more ways than partitions, as each writer has
// its own way to store a type.
Conversion conversionOf(const Type& stored, const Type& wanted);

// The same file, with Hive's rules applied to these of its columns, so that a cast gives these types. Text
// that is no number becomes NULL, a decimal loses its fraction, and booleans and doubles are spelled as in
// Java. For ORC, Hive also turns NaN into NULL.
FileFooterPtr withHiveCoercions(FileFooterPtr footer, const std::unordered_map<size_t, Type>& types,
                                bool nanIsNull);

}  // namespace rubato::hive
