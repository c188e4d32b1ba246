#pragma once

#include "format/file_format.h"
#include "format/parquet/schema.h"

namespace rubato::parquet {

// False only if the chunk has a Bloom filter, and by that none of the values, which have the column's type.
bool mayHoldAny(const InputFile& file, const FileColumn& column, const ColumnChunk& chunk,
                std::span<const Value> values);

}  // namespace rubato::parquet
