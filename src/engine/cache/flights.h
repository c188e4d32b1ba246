#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/function_ref.h"
#include "base/query_context.h"
#include "plan/canonical/plan_hash.h"

namespace rubato::cache {

// The queries that are running, so that identical ones can wait for their result. Any thread may call it.
class Flights {
  struct Flight;

 public:
  // Others wait for as long as this lives.
  class Lead {
   public:
    Lead(Flights& flights, PlanHash key, std::shared_ptr<Flight> flight);
    ~Lead();
    Lead(const Lead&) = delete;
    Lead& operator=(const Lead&) = delete;

    // For handing rows to the client, which the others do not wait for long.
    void send(FunctionRef<void()> action) const;

   private:
    Flights& flights_;
    PlanHash key_;
    std::shared_ptr<Flight> flight_;
  };

  // Null once another query with that key has ended, with or without a result to share. If that one is
  // cancelled or stalls, one of those that wait takes the lead. Throws if `query` is cancelled.
  std::unique_ptr<Lead> leadOrAwait(PlanHash key, QueryContext& query);

 private:
  std::mutex mutex_;
  std::map<PlanHash, std::shared_ptr<Flight>> running_;
};

}  // namespace rubato::cache
