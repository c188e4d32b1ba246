#include "learn/history_rows.h"

#include <algorithm>

namespace rubato {
namespace {

// Anything else is damage that SQLite cannot see.
bool isCount(double value) { return value >= 0 && value < 0x1p63; }

void trimTable(state::Database& database, int64_t table, int64_t written) {
  state::Statement count = database.prepare("SELECT count(*) FROM history WHERE table_key = ?");
  count.with(table).step();
  const int64_t kept = std::min<int64_t>(count.integer(0), TableHistory::kMaxEntries);
  if (const int64_t excess = count.integer(0) - kept; excess > 0) {
    database
        .prepare(
            "DELETE FROM history WHERE table_key = ?1 AND subplan_key IN "
            "(SELECT subplan_key FROM history WHERE table_key = ?1 ORDER BY seen LIMIT ?2)")
        .with(table, excess)
        .step();
  }
  database.prepare("REPLACE INTO history_tables VALUES (?, ?, ?)").with(table, kept, written).step();
}

void dropOldestTables(state::Database& database, int64_t maxEntries) {
  while (database.integer("SELECT sum(entries) FROM history_tables") > maxEntries) {
    const int64_t table = database.integer("SELECT table_key FROM history_tables ORDER BY written LIMIT 1");
    database.prepare("DELETE FROM history WHERE table_key = ?").with(table).step();
    database.prepare("DELETE FROM history_tables WHERE table_key = ?").with(table).step();
  }
}

}  // namespace

TableHistory::Entries readHistory(state::Database& database, uint64_t table) {
  state::Statement rows = database.prepare(
      "SELECT subplan_key, rows, exact, seconds, seen FROM history WHERE table_key = ? LIMIT ?");
  rows.with(static_cast<int64_t>(table), int64_t{TableHistory::kMaxEntries});
  TableHistory::Entries entries;
  while (rows.step()) {
    const Observation seen{rows.real(1), rows.integer(2) != 0, rows.real(3), rows.integer(4)};
    if (isCount(seen.rows) && isCount(seen.seconds) && seen.seen >= 0) entries.emplace(rows.integer(0), seen);
  }
  return entries;
}

void writeHistory(state::Database& database, const std::map<uint64_t, TableHistory::Entries>& news,
                  size_t maxEntries) {
  state::Statement replace = database.prepare("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [key, entries] : news) {
    const auto table = static_cast<int64_t>(key);
    int64_t newest = 0;
    for (const auto& [subplan, seen] : entries) {
      replace
          .with(table, static_cast<int64_t>(subplan), seen.rows, int64_t{seen.exact}, seen.seconds, seen.seen)
          .step();
      newest = std::max(newest, seen.seen);
    }
    trimTable(database, table, newest);
  }
  dropOldestTables(database, static_cast<int64_t>(maxEntries));
}

}  // namespace rubato
