#pragma once

#include "format/file_format.h"
#include "format/orc/metadata.h"

namespace rubato::orc {

// What can be trusted of a ColumnStatistics message about `rows` rows of a top-level column. `inUtc` says
// that the rows are known to have been written in UTC.
ValueSummary summarize(Bytes statistics, const Type& type, uint64_t rows, Writer writer, bool inUtc);

}  // namespace rubato::orc
