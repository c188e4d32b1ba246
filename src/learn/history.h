#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "catalog/table.h"
#include "plan/canonical/plan_hash.h"

namespace rubato {

class StateFolder;

// What was seen of one subplan.
struct Observation {
  double rows = 0;
  // If not, it has at least that many.
  bool exact = true;
  // What it took with the stages that it read; 0 unless it ran as a stage of its own.
  double seconds = 0;
  // When, in seconds since 1970.
  int64_t seen = 0;

  double correct(double estimate) const { return exact || rows > estimate ? rows : estimate; }
};

// The observations of the subplans whose largest table is one table. Any thread may use it.
class TableHistory {
 public:
  using Entries = std::unordered_map<uint64_t, Observation>;

  static constexpr size_t kMaxEntries = 8192;

  explicit TableHistory(uint64_t key) : key_(key) {}

  uint64_t key() const { return key_; }
  size_t size() const;
  std::optional<Observation> find(uint64_t subplan) const;
  // Returns what is now known, if that is news worth writing down.
  std::optional<Observation> update(uint64_t subplan, Observation observation);
  // Takes those that are newer than its own.
  void merge(const Entries& stored);

 private:
  void trim();

  const uint64_t key_;
  mutable std::mutex mutex_;
  Entries entries_;
};

// A table at about its present size.
struct TableEra {
  // Stands for the table in the keys of subplans. It changes when the table's size changes by over a tenth,
  // and what was seen before is then never found again.
  PlanHash hash;
  double rows = 0;
  std::shared_ptr<TableHistory> history;
  // Whether nothing has been seen of the table at this size.
  bool isNew = false;
};

// The observed sizes of subplans, for all statements of the process. It reads a table's part from the state
// folder when that is first needed, and writes news back later. Any thread may use it.
class History {
 public:
  // Of all tables together, in memory and in the state folder.
  static constexpr size_t kMaxEntries = 200'000;

  struct Sighting {
    std::shared_ptr<TableHistory> table;
    uint64_t subplan = 0;
    Observation observation;
  };

  explicit History(std::shared_ptr<StateFolder> state) : state_(std::move(state)) {}

  TableEra eraOf(const Table& table);
  // Makes later statements find this era. Do it when something has been seen in it.
  static Sighting mark(const TableEra& era);
  void record(std::span<const Sighting> sightings);

 private:
  struct Loaded {
    std::shared_ptr<TableHistory> history;
    std::chrono::steady_clock::time_point readAt;
    std::chrono::steady_clock::time_point usedAt;
  };
  class Unwritten;

  std::shared_ptr<TableHistory> historyOf(uint64_t table);
  void forgetUnusedTables();

  std::shared_ptr<StateFolder> state_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Loaded> tables_;
  // Held by the task that will write them, so it expires when that has run or was dropped.
  std::weak_ptr<Unwritten> unwritten_;
};

}  // namespace rubato
