#pragma once

#include "engine/stage_report.h"

namespace rubato {

class StatementHistory;

// Takes each stage down in history, after showing it to another observer. Either may be null.
class HistoryRecorder final : public StageObserver {
 public:
  HistoryRecorder(StatementHistory* history, StageObserver* next) : history_(history), next_(next) {}

  bool detailed() const override { return next_ && next_->detailed(); }
  void finished(const StageReport& stage) override;

 private:
  StatementHistory* history_;
  StageObserver* next_;
};

}  // namespace rubato
