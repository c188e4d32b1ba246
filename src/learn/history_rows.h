#pragma once

#include <map>

#include "learn/history.h"
#include "state/database.h"

// History as rows of the state folder's database.
namespace rubato {

TableHistory::Entries readHistory(state::Database& database, uint64_t table);

// Adds or replaces entries, by table, and then drops the oldest beyond the bounds.
void writeHistory(state::Database& database, const std::map<uint64_t, TableHistory::Entries>& news,
                  size_t maxEntries = History::kMaxEntries);

}  // namespace rubato
