#include "engine/stage_watch.h"

namespace rubato {

class StageWatch::NodeWatcher final : public RowWatcher {
 public:
  NodeWatcher(StageWatch& watch, const Plan& node)
      : watch_(watch), samples_(watch.stage_.sampling && &node == watch.stage_.plan.get()) {}

  void add(const Stage::RowLimit& limit) { limits_.push_back(&limit); }

  void produced(int64_t rows) override {
    for (const Stage::RowLimit* limit : limits_) {
      if (rows <= limit->rows) continue;
      const NodeProfile* source = limit->source ? watch_.profile_.find(*limit->source) : nullptr;
      if (rows > limit->rows + (source ? source->rows * limit->perSourceRow : 0)) watch_.stop(*limit, rows);
    }
    if (samples_) watch_.considerSampling(rows);
  }

  bool satisfied() const override { return samples_ && watch_.sampledRows_ > 0; }

 private:
  StageWatch& watch_;
  bool samples_;
  std::vector<const Stage::RowLimit*> limits_;
};

StageWatch::StageWatch(const Stage& stage, StageProfile& profile, QueryContext& query)
    : stage_(stage),
      profile_(profile),
      query_(query),
      splitsBefore_(query.progress().totalSplits),
      completedSplitsBefore_(query.progress().completedSplits) {
  std::unordered_map<const Plan*, NodeWatcher*> byNode;
  const auto watcherOf = [&](const Plan& node) {
    NodeWatcher*& watcher = byNode[&node];
    if (!watcher) watcher = watchers_.emplace_back(std::make_unique<NodeWatcher>(*this, node)).get();
    profile.watch(node, *watcher);
    return watcher;
  };
  for (const Stage::RowLimit& limit : stage.limits) watcherOf(*limit.node)->add(limit);
  if (stage.sampling) watcherOf(*stage.plan);
}

StageWatch::~StageWatch() = default;

void StageWatch::stop(const Stage::RowLimit& limit, int64_t rows) {
  if (state_ == State::kCommitted) return;
  const std::scoped_lock lock(mutex_);
  if (state_ == State::kCommitted) return;
  if (state_.exchange(State::kStopped) == State::kRunning) stopped_ = {&limit, rows};
  throw StageStopped(stopped_);
}

void StageWatch::commit() {
  if (state_ == State::kCommitted) return;
  const std::scoped_lock lock(mutex_);
  if (state_ == State::kStopped) throw StageStopped(stopped_);
  state_ = State::kCommitted;
}

void StageWatch::considerSampling(int64_t rows) {
  if (rows < stage_.sampling->rows || sampledRows_ > 0) return;
  const QueryProgress& progress = query_.progress();
  // The splits that are being read count as half done.
  const double done = static_cast<double>(progress.completedSplits - completedSplitsBefore_) +
                      static_cast<double>(query_.workers()) / 2;
  const auto splits = static_cast<double>(progress.totalSplits - splitsBefore_);
  const double expected = static_cast<double>(rows) * std::max(splits / done, 1.0);
  if (expected > stage_.sampling->worthStoring) sampledRows_ = expected;
}

std::optional<double> StageWatch::sampledRows() const {
  return sampledRows_ > 0 ? std::optional(sampledRows_.load()) : std::nullopt;
}

}  // namespace rubato
