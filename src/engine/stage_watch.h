#pragma once

#include <mutex>

#include "exec/profile.h"
#include "optimizer/stages.h"

namespace rubato {

// Ends a stage whose node passed its limit.
struct StageStopped {
  Stage::Limit::Kind passed;
  int64_t rows;
};

// Holds one running stage to its limits, and ends it early if a sample will do.
class StageWatch {
 public:
  StageWatch(const Stage& stage, StageProfile& profile, QueryContext& query);
  ~StageWatch();

  // Call before rows leave the engine: from then on the stage is not stopped. Throws if it has been.
  void commit();
  // The rows that the stage was on course for, if it ended as a sample.
  std::optional<double> sampledRows() const;

 private:
  class NodeWatcher;
  enum class State : uint8_t { kRunning, kCommitted, kStopped };

  void stop(const Stage::Limit& limit, int64_t rows);
  std::optional<double> shareRead() const;
  void considerSampling(int64_t rows);

  const Stage& stage_;
  const StageProfile& profile_;
  QueryContext& query_;
  int64_t splitsBefore_;
  int64_t completedSplitsBefore_;
  std::vector<std::unique_ptr<NodeWatcher>> watchers_;

  std::mutex mutex_;
  std::atomic<State> state_ = State::kRunning;
  StageStopped stopped_{};
  // Zero unless it is a sample.
  std::atomic<double> sampledRows_ = 0;
};

}  // namespace rubato
