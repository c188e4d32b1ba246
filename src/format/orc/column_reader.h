#pragma once

#include <functional>

#include "format/file_format.h"
#include "format/orc/value_reader.h"

namespace rubato::orc {

// Gives a column's row index, or null if it has none. Called only when a reader has rows to jump.
using RowIndexSource = std::function<const RowIndex*()>;

// Adds rows to values: NULLs, and jumps to the row groups of `stride` rows each.
std::unique_ptr<ColumnReader> makeColumnReader(const StripeColumn& column, ValueReaderPtr values,
                                               uint64_t stride, RowIndexSource index);

// Whether any row of the column is NULL.
bool hasNulls(const StripeColumn& column);

}  // namespace rubato::orc
