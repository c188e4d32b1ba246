#pragma once

#include "advice/layout/table_layout.h"
#include "advice/layout/table_sample.h"
#include "advice/table_usage.h"

namespace rubato::advice {

// `properties` are those that SHOW CREATE TABLE shows.
TableLayout presentLayout(const Table& table, const ObjectProperties& properties);

// The layouts that the target can write, for the few columns whose filters drop the most rows.
std::vector<Candidate> chooseCandidates(std::span<const LoggedScan> scans, const FileTable& table,
                                        const TableLayout& present, const StoredFiles& files,
                                        const TableSample& sample, Target target);

}  // namespace rubato::advice
