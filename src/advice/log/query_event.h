#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/analysis.h"

namespace rubato::advice {

// One statement that ran: the part of Trino's query-completed event that matters here. What a log does not
// say is empty.
struct QueryEvent {
  std::string id;
  std::string sql;
  // For EXECUTE, the text that it names.
  std::string preparedSql;
  std::string user;
  std::string catalog;
  std::string schema;
  std::string zone;
  bool failed = false;
  // Milliseconds since 1970.
  std::optional<int64_t> endTime;
  std::optional<double> wallSeconds;
  std::optional<int64_t> readBytes;
};

// Takes an event as Trino's HTTP or Kafka listener sends it. Nothing for the other kinds of event that they
// send. Throws INVALID_ARGUMENTS for anything else.
std::optional<QueryEvent> parseEvent(std::string_view json);
// In the same shape, as one line without its end.
std::string eventJson(const QueryEvent& event);

// `defaults` with what the event says of its session. Throws for an unknown time zone.
Session sessionOf(const QueryEvent& event, Session defaults);
// In that session. As with analysis::analyze, whatever is wrong with it is in the result.
analysis::Result analyzeEvent(Engine& engine, const QueryEvent& event, const Session& defaults,
                              const analysis::Options& options);
// The name in "EXECUTE name ...", if the statement is one.
std::optional<std::string> executedName(std::string_view sql);

}  // namespace rubato::advice
