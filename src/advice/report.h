#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rubato::advice {

// The engine that will rewrite the tables and read them.
enum class Target : uint8_t { kRubato, kTrino };

enum class LayoutKind : uint8_t { kSort, kPartition, kBucket };

struct Rewrite {
  // The last of them put the copy in the table's place, if the table can be renamed.
  std::vector<std::string> statements;
  std::string copy;
  std::vector<std::string> notes;
};

// Bytes that are read and saved are for a week.
struct LayoutOption {
  LayoutKind kind = LayoutKind::kSort;
  std::string column;
  double readBytes = 0;
  double savedBytes = 0;
  // Read and written, once.
  double rewriteBytes = 0;
  Rewrite rewrite;

  // Nothing if it saves nothing.
  std::optional<double> paybackDays() const {
    return savedBytes >= 1 ? std::optional(7 * rewriteBytes / savedBytes) : std::nullopt;
  }
};

struct UnreadColumn {
  std::string name;
  // Nothing unless the table lies in ORC or Parquet files.
  std::optional<double> bytes;
};

struct TableAdvice {
  std::string table;
  int64_t scans = 0;
  // These three are zero for a table whose files were not looked at.
  double rows = 0;
  double storedBytes = 0;
  double readBytes = 0;
  // The best first.
  std::vector<LayoutOption> options;
  // Why none of them is advised; empty if the first is.
  std::string reason;
  std::vector<UnreadColumn> unreadColumns;

  const LayoutOption* advised() const { return reason.empty() ? &options.front() : nullptr; }
};

// Something that many statements of the log compute.
struct Repeat {
  std::string fingerprint;
  int64_t runs = 0;
  // How many of those differ in their exact fingerprints.
  int64_t queries = 0;
  // What the log says that those statements read.
  int64_t loggedBytes = 0;
  // A view's column, or a subplan's operation.
  std::string detail;
  std::vector<std::string> tables;
  std::string example;
};

struct LogProblem {
  std::string place;
  std::string message;
};

struct LogSummary {
  int64_t statements = 0;
  // These two are among the statements, and count for nothing else.
  int64_t failed = 0;
  int64_t invalid = 0;
  int64_t badLines = 0;
  // The first bad lines and invalid statements.
  std::vector<LogProblem> problems;
  double days = 7;
  // Runs of a query that had run before.
  int64_t repeatedRuns = 0;
};

// Each list has its most valuable entry first.
struct Report {
  Target target = Target::kRubato;
  LogSummary log;
  std::vector<TableAdvice> tables;
  std::vector<Repeat> duplicates;
  std::vector<Repeat> viewCandidates;
  std::vector<Repeat> sharedSubplans;
};

inline const char* nameOf(Target target) { return target == Target::kRubato ? "rubato" : "trino"; }
inline const char* nameOf(LayoutKind kind) {
  return kind == LayoutKind::kSort ? "sort" : kind == LayoutKind::kPartition ? "partition" : "bucket";
}

// Names and SQL are as the log has them, so a terminal needs the text made printable.
std::string asText(const Report& report);
std::string asJson(const Report& report);
std::string asHtml(const Report& report);

}  // namespace rubato::advice
