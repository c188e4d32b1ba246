#pragma once

#include <unordered_set>

#include "optimizer/sampling/sample.h"
#include "plan/stage_result.h"
#include "spi/scan_watcher.h"

namespace rubato {

// What one statement can find out about its tables and finished stages, for estimates alone. It lends the
// engine's knowledge, and adds to it. One thread uses it at a time.
class EstimateSource final : public ScanWatcher {
 public:
  // While it lives, it watches the query's scans.
  EstimateSource(TableKnowledge& knowledge, QueryContext& query);
  EstimateSource(const EstimateSource&) = delete;
  EstimateSource& operator=(const EstimateSource&) = delete;
  ~EstimateSource() override;

  // Until this is called there are no samples: a statement that has no choice to make should not pay for any.
  void allowSampling() { sampling_ = true; }

  // From a full scan if there has been one, or else as the table says.
  double rows(const TablePtr& table);
  const ColumnEstimate& column(const TablePtr& table, size_t index);
  // Null if there is none.
  Sample* sample(const TablePtr& table);
  Sample* sample(const std::shared_ptr<const StageResult>& result);

  // Sketches these columns from a full scan, and returns the rows.
  uint64_t analyze(const TablePtr& table, std::span<const size_t> columns);

  std::unique_ptr<TableScan> scan(const TablePtr& table, ScanSpec spec) override;

 private:
  struct KnownTable {
    uint64_t identity = 0;
    double rows = 0;
    std::unordered_map<size_t, ColumnEstimate> columns;
    std::optional<Sample> sample;
    bool samplingFailed = false;
  };
  struct KnownStage {
    std::weak_ptr<const StageResult> result;
    std::optional<Sample> sample;
  };

  KnownTable& known(const TablePtr& table);
  std::optional<SampledColumn> draw(const ConnectorTable& table, KnownTable& known, uint32_t column);
  uint64_t sketchKey(Fact kind, const TablePtr& table, size_t column);
  bool wantsSketch(const TablePtr& table, const FieldSpec& field);
  std::unique_ptr<TableScan> sketching(const TablePtr& table, ScanSpec spec, std::vector<size_t> positions);

  TableKnowledge& knowledge_;
  QueryContext& query_;
  bool sampling_ = false;
  std::unordered_map<TablePtr, KnownTable> tables_;
  std::unordered_map<const StageResult*, KnownStage> stages_;
  TableKnowledge stageKnowledge_;
  // These are granted only to later statements, so that a process that runs one statement never sketches.
  std::unordered_set<uint64_t> wishes_;
};

}  // namespace rubato
