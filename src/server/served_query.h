#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include "advice/log/event_service.h"
#include "engine/engine.h"
#include "server/client_headers.h"
#include "server/protocol_json.h"

namespace rubato {

// One statement between the thread that runs it and the client that fetches its pages. Page 0 answers
// the POST and holds no result; a page can be fetched again until the next one is.
class ServedQuery final : private ResultSink {
 public:
  using Clock = std::chrono::steady_clock;

  // Only who knows `secret` can fetch pages.
  ServedQuery(std::string id, std::string secret, HttpRequest request, Engine& engine);

  const std::string& id() const { return id_; }
  bool hasSecret(std::string_view secret) const;

  // Runs the statement on this thread. It waits whenever the client is a few megabytes behind.
  void run(const Session& defaults, advice::EventService& events);
  // Stops the statement and drops its unsent rows. Changes that it has already made stand.
  void abort(const Error& reason);

  HttpResponse firstPage() const;
  // Waits until the page is full or the statement ends, but never long. Empty if the token is out of turn.
  std::optional<HttpResponse> page(uint64_t token);

  struct Status {
    QueryState state;
    // The client has had the last page.
    bool delivered;
    Clock::time_point lastContact;
    size_t heldBytes;
  };
  Status status() const;
  std::string infoJson() const;

 private:
  void begin(const std::vector<ColumnSchema>& columns) override;
  void append(const Batch& batch) override;
  void addRows(std::string_view json);
  advice::QueryEvent completedEvent(const std::string& sql, const Session& session) const;

  // These need the lock.
  bool ended() const { return state_ == QueryState::kFinished || state_ == QueryState::kFailed; }
  void end(QueryState state);
  std::string openPage(std::optional<uint64_t> nextToken) const;
  HttpResponse takePage();

  const std::string id_;
  const std::string secret_;
  // Only run() reads the request, and it frees it afterwards.
  HttpRequest request_;
  const std::string baseUrl_;
  const Timestamps timestamps_;
  Engine& engine_;
  const std::unique_ptr<QueryContext> context_;
  const Clock::time_point created_ = Clock::now();

  mutable std::mutex mutex_;
  std::condition_variable pageReady_;
  std::condition_variable pageTaken_;
  QueryState state_ = QueryState::kQueued;
  std::optional<Clock::time_point> started_;
  std::optional<Clock::time_point> ended_;
  Clock::time_point lastContact_ = created_;
  std::string columns_;
  // Unsent rows, each followed by a comma.
  std::string rows_;
  std::optional<Error> error_;
  StatementReport report_;
  HttpHeaders sessionChanges_;
  size_t waitingPolls_ = 0;
  uint64_t lastToken_ = 0;
  HttpResponse lastPage_;
  bool delivered_ = false;
};

}  // namespace rubato
