#pragma once

#include "engine/cache/table_versions.h"
#include "engine/engine.h"

// What a result depends on, beside its tables.
namespace rubato::cache {

// The program's file, and the catalogs' properties.
PlanHash hashOfEngine(const EngineOptions& options);
// The time zone, and every property that is not known to be harmless.
PlanHash hashOfSession(const Session& session);

// What is worth remembering of a normalized plan. It holds no table.
struct PlanIdentity {
  // The exact fingerprint, and what that leaves out: the result's types, and whether its rows have an order.
  PlanHash hash;
  std::vector<TableRead> reads;

  // Roughly.
  int64_t bytes() const;
};

PlanIdentity identityOf(const Plan& normalized);

}  // namespace rubato::cache
