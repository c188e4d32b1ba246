#pragma once

#include <memory>

#include "format/file_format.h"
#include "format/parquet/schema.h"

namespace rubato::parquet {

// One row group of one file. All that it refers to outlives its readers.
struct GroupSource {
  const InputFile& file;
  const FileSchema& schema;
  const RowGroup& group;
  ZoneId int96Zone = kUtcZone;
};

// For a node of the schema that is outside all lists.
std::unique_ptr<ColumnReader> makeColumnReader(const GroupSource& source, const FileColumn& column,
                                               const Subfields& used);

// The bytes of a footer, page index or Bloom filter.
PodVector<uint8_t> readMetadata(const InputFile& file, FileRange range);
// The first row of each page; nothing if the chunk has no page index.
std::vector<uint64_t> readPageRows(const InputFile& file, const ColumnChunk& chunk, uint64_t groupRows);

}  // namespace rubato::parquet
