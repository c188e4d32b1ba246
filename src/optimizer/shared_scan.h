#pragma once

#include <optional>
#include <vector>

#include "optimizer/optimizer.h"

namespace rubato {

// One scan that stands for several of the same table. Where runtime filters hold them all to the same
// few rows, storing those rows costs less than searching the files for them again.
class SharedScan {
 public:
  // For a scan of `stage` and others in `plan`, if that pays.
  static std::optional<SharedScan> find(const PlanPtr& stage, const PlanPtr& plan,
                                        const OptimizerSettings& settings);

  // To run as a stage of its own. It is not part of the plan.
  const PlanPtr& scan() const { return scan_; }
  // The plan with the result in place of the scans.
  PlanPtr applyTo(const PlanPtr& plan, const StageResult& result) const;

 private:
  SharedScan(std::vector<PlanPtr> readers, const std::vector<ExprPtr>& filters);
  PlanPtr read(const Plan& reader, const StageResult& result) const;

  std::vector<PlanPtr> readers_;
  // Their columns are named by their positions in the table.
  std::vector<ExprPtr> filters_;
  PlanPtr scan_;
};

}  // namespace rubato
