#pragma once

#include <memory>

#include "format/file_format.h"
#include "format/parquet/schema.h"

namespace rubato::parquet {

// For a flat column. The arguments outlive the reader.
std::unique_ptr<ColumnReader> makeColumnReader(const InputFile& file, const FileColumn& column,
                                               const ColumnChunk& chunk);

}  // namespace rubato::parquet
