#pragma once

#include <map>

#include "advice/log/query_log.h"
#include "advice/repeats.h"
#include "advice/table_usage.h"

namespace rubato::advice {

// Sums up a log. Statements wait in a bounded batch, where equal ones merge, and are then analyzed on all
// threads. The outcome does not depend on their number.
class Workload final : public LogVisitor {
 public:
  Workload(Engine& engine, const Session& defaults) : engine_(engine), defaults_(defaults) {}

  void query(QueryEvent event, const LogPlace& place) override;
  void badLine(std::string_view problem, const LogPlace& place) override;
  // After the last statement.
  void finish();

  const LogSummary& summary() const { return summary_; }
  const RepeatCounter& repeats() const { return repeats_; }
  const std::map<std::string, TableUsage>& tables() const { return tables_; }

 private:
  struct Waiting {
    QueryEvent event;
    std::string place;
    int64_t runs = 0;
    int64_t loggedBytes = 0;
  };

  void analyzeBatch();
  analysis::Result analyzeOne(const QueryEvent& event) const;
  void add(const Waiting& statement, const analysis::Result& result);
  void addProblem(std::string place, std::string_view message);

  Engine& engine_;
  const Session& defaults_;
  std::vector<Waiting> batch_;
  std::unordered_map<PlanHash, size_t, PlanHash::Bucket> positions_;
  size_t batchBytes_ = 0;
  int64_t analyzed_ = 0;

  LogSummary summary_;
  std::optional<int64_t> firstTime_;
  std::optional<int64_t> lastTime_;
  RepeatCounter repeats_;
  std::map<std::string, TableUsage> tables_;
};

}  // namespace rubato::advice
