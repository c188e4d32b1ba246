#pragma once

#include <chrono>
#include <span>
#include <string>

#include "base/error.h"
#include "base/query_context.h"
#include "catalog/table.h"
#include "server/json_writer.h"

// The parts of a result page beside its rows.
namespace rubato {

enum class QueryState : uint8_t { kQueued, kRunning, kFinished, kFailed };

std::string_view stateName(QueryState state);

struct QueryTimes {
  std::chrono::milliseconds queued;
  std::chrono::milliseconds elapsed;
};

std::string columnsJson(std::span<const ColumnSchema> columns, Timestamps timestamps);
std::string errorJson(const Error& error);
std::string statsJson(QueryState state, QueryTimes times, QueryContext& query, std::string_view resultCache);

}  // namespace rubato
