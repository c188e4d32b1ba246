#pragma once

#include "connector/files/footer_cache.h"
#include "format/file_scan.h"

namespace rubato {

// Every column of any of the files, matched by name, in the order in which they first appear, and of a type
// that holds each file's values. Files without column names are matched by position. `keys` hide columns.
// Throws, naming the files, if two disagree.
std::vector<ColumnSchema> uniteColumns(std::span<const KnownFilePtr> files,
                                       std::span<const ColumnSchema> keys);

// The file's column for one of those, or NULL. Throws if that type cannot hold its values, which happens only
// for a file that was not among them.
ColumnSource sourceInUnion(const KnownFile& file, const ColumnSchema& column, size_t position);

}  // namespace rubato
