#pragma once

#include "format/file_format.h"
#include "format/parquet/metadata.h"
#include "format/parquet/schema.h"

namespace rubato::parquet {

// What can safely be believed of the statistics of a chunk or page with that many rows.
ValueSummary summarize(const FileMetadata& file, const FileColumn& column, const Statistics& statistics,
                       uint64_t rows);

}  // namespace rubato::parquet
