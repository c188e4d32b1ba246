#pragma once

#include "advice/layout/arrangement.h"

namespace rubato::advice {

// One logged scan, with its filters run on the sample. It tells what the scan would read from any
// arrangement of that sample.
class ReplayedScan {
 public:
  ReplayedScan(const ScanSpec& spec, const FileTable& table, const StoredFiles& files,
               const TableSample& sample);

  double bytesRead(const Arrangement& arrangement) const;

 private:
  // The conjuncts on one set of columns. A reader runs the most selective first, and loads later columns only
  // where rows are left.
  struct Step {
    std::vector<size_t> columns;
    // Rows of the sample that pass it, and the share of the table's rows that do.
    std::vector<uint32_t> passing;
    double selectivity = 1;
    // The same for it together with the steps before it. If there are many rows, only every `thinning`th.
    std::vector<uint32_t> surviving;
    uint32_t thinning = 1;
    double survivingShare = 1;
  };

  void addSteps(const ScanSpec& spec);
  void addStep(std::vector<size_t> columns, std::span<const ExprPtr> conjuncts,
               std::span<const Column> layout);
  void weighPartitions(const ScanSpec& spec, const FileTable& table, const StoredFiles& files);
  void chainSteps();

  // These give each zone's chance of being read.
  std::vector<float> candidateZones(const Arrangement& arrangement) const;
  void keepBuckets(const Arrangement& arrangement, std::vector<float>& chances) const;
  void keepSurviving(const Step& step, const Arrangement& arrangement, std::vector<float>& chances) const;

  const TableSample& sample_;
  // All by their index in the table.
  std::vector<size_t> columns_;
  std::map<size_t, RankSet> domains_;
  std::vector<Step> steps_;
  // Makes up for the sample having more or less than its share of the partitions that are read.
  double partitionFactor_ = 1;
};

// The scan's domains, by their columns' index in the table.
std::map<size_t, Domain> domainsByIndex(const ScanSpec& spec);

}  // namespace rubato::advice
