#pragma once

#include "format/file_format.h"
#include "format/orc/metadata.h"

namespace rubato::orc {

// What can be trusted of a ColumnStatistics message about `rows` rows of a column.
// `inUtc` says
// that the rows are known to have been written in UTC.
ValueSummary summarize(Bytes statistics, const Type& type, uint64_t rows, const Writer& writer, bool inUtc);

// How many values that are not NULL the message counts.
uint64_t valueCountOf(Bytes statistics);

}  // namespace rubato::orc
