#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "exec/profile.h"

// A plan as EXPLAIN shows it, in any format.
namespace rubato::explain {

// The costs are in bytes, as Trino's are: those that the node takes in, and those that it holds.
struct Estimate {
  double rows = 0;
  double bytes = 0;
  double cpu = 0;
  double memory = 0;
};

struct Measurement {
  int64_t rows = 0;
  bool complete = true;
  // Of all threads, without its inputs'.
  int64_t nanos = 0;
  int64_t peakBytes = 0;
  std::optional<ReaderProfile> reader;
};

struct Symbol {
  std::string name;
  std::string type;
};

struct Node {
  std::string name;
  std::vector<std::pair<std::string, std::string>> descriptor;
  std::vector<Symbol> outputs;
  std::vector<std::string> details;
  std::optional<Estimate> estimate;
  // Only for EXPLAIN ANALYZE, and a node that ran.
  std::optional<Measurement> actual;
  // The fragment that a RemoteSource reads.
  std::optional<size_t> source;
  std::vector<Node> children;

  // "Limit[count = 3]"
  std::string title() const;
};

struct FragmentRun {
  int64_t nanos = 0;
  bool stoppedEarly = false;
  // What was changed before it ran.
  std::vector<std::string> replans;
};

struct Fragment {
  Node root;
  std::optional<FragmentRun> run;
};

struct StatementRun {
  int64_t planningNanos = 0;
  int64_t executionNanos = 0;
  int64_t scannedRows = 0;
  int64_t readBytes = 0;
  int64_t peakBytes = 0;
};

// A fragment's number is its position. Fragment 0 gives the statement's rows.
struct ShownPlan {
  std::vector<Fragment> fragments;
  // If not, there is one fragment, which is shown as a bare tree.
  bool distributed = true;
  std::optional<StatementRun> run;

  // "SINGLE" or "SOURCE".
  std::string_view partitioningOf(size_t fragment) const;
};

std::string asText(const ShownPlan& plan);
std::string asJson(const ShownPlan& plan);
std::string asGraphviz(const ShownPlan& plan);

}  // namespace rubato::explain
