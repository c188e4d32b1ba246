#pragma once

#include "analysis/analysis.h"
#include "spi/table_scan.h"

namespace rubato::advice {

struct LoggedScan {
  ScanSpec spec;
  // How many scans of the log it stands for.
  double weight = 0;
};

// How a log uses one table, in bounded memory.
class TableUsage {
 public:
  explicit TableUsage(TablePtr table) : table_(std::move(table)), named_(table_->columns().size()) {}

  // `seed` differs from call to call, and is the same in every run.
  void add(const analysis::Input& input, int64_t runs, PlanHash seed);

  const TablePtr& table() const { return table_; }
  int64_t scanCount() const { return scanCount_; }
  bool isNamed(size_t column) const { return named_[column]; }
  // All of them, or else a sample whose weighted sums estimate those of all without bias.
  std::vector<LoggedScan> scans() const;

 private:
  struct Drawn {
    double priority;
    LoggedScan scan;
  };

  void draw(const analysis::TableUse& use, double weight, uint64_t random);

  TablePtr table_;
  std::vector<bool> named_;
  int64_t scanCount_ = 0;
  // A heap, with the least priority on top.
  std::vector<Drawn> drawn_;
};

}  // namespace rubato::advice
