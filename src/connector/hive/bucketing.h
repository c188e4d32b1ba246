#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "connector/hive/metastore.h"
#include "vector/vector.h"

namespace rubato::hive {

// Whether Trino can hash it as Hive does: booleans, integers, real, double, varchar, date, and arrays and
// maps of those.
bool isBucketKeyType(const Type& type);

// Writes each row's bucket. `keys` are the bucket columns in order, in any encoding but lazy, and have the
// table's types: version 1 hashes varchar(n) unlike varchar.
void computeBuckets(const BucketProperty& buckets, std::span<const VectorPtr> keys, std::span<uint32_t> out);

// The bucket that a file's name gives, as "000003_0_anything" does.
std::optional<uint32_t> bucketOfFileName(std::string_view name);

}  // namespace rubato::hive
