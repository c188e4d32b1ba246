#pragma once

#include "base/lru.h"
#include "engine/cache/cache_key.h"
#include "engine/cache/entry_files.h"
#include "engine/cache/flights.h"

namespace rubato {

namespace cache {

struct EntryKey {
  PlanHash hash;
  // False if the entry has rows of a table that ends with the process.
  bool durable = true;
};

}  // namespace cache

// What an engine keeps of its queries. Any thread may call it; cached_query.h is how a statement does.
class ResultCache {
 public:
  explicit ResultCache(const EngineOptions& options);

  // Part of every key.
  PlanHash engineHash() const { return engineHash_; }
  // Zero if nothing can be kept.
  size_t largestEntry() const { return largestEntry_; }

  // Null if there is none.
  cache::EntryPtr find(cache::EntryKey key);
  // In place of any under that key. Does nothing with one that is too large.
  void store(cache::EntryKey key, std::string entry);

  // By the hash of the bound plan.
  Lru<PlanHash, cache::PlanIdentity, PlanHash::Bucket>& identities() { return identities_; }
  cache::Flights& flights() { return flights_; }

 private:
  PlanHash engineHash_;
  size_t largestEntry_;
  Lru<PlanHash, cache::PlanIdentity, PlanHash::Bucket> identities_;
  Lru<PlanHash, std::string, PlanHash::Bucket> entries_;
  // Null if nothing goes to disk.
  std::unique_ptr<cache::EntryFiles> files_;
  cache::Flights flights_;
};

}  // namespace rubato
