#include "engine/stage_watch.h"

#include "optimizer/adaptive/plan_bounds.h"

namespace rubato {

class StageWatch::NodeWatcher final : public RowWatcher {
 public:
  NodeWatcher(StageWatch& watch, const Plan& node)
      : watch_(watch), samples_(watch.stage_.sampling && &node == watch.stage_.plan.get()) {}

  void add(const Stage::Limit& limit) { limits_.push_back(&limit); }

  void produced(int64_t rows) override {
    for (const Stage::Limit* limit : limits_) {
      if (rows <= limit->rows || limit->kind == Stage::Limit::Kind::kGrouping) continue;
      const NodeProfile* source = watch_.profile_.find(pipelineSource(*limit->node));
      if (rows > limit->rows + (source ? source->rows * limit->perSourceRow : 0)) watch_.stop(*limit, rows);
    }
    if (samples_) watch_.considerSampling(rows);
  }

  void grouped(int64_t rows, int64_t groups) override {
    for (const Stage::Limit* limit : limits_) {
      if (rows <= limit->rows || limit->kind != Stage::Limit::Kind::kGrouping) continue;
      // While repeats are few, n rows drawn from d keys have n * n / 2d of them. Three more allow for chance.
      const auto seen = static_cast<double>(rows);
      const auto repeats = static_cast<double>(rows - groups + 3);
      if (4 * groups > 3 * rows && seen * seen / (2 * repeats) > limit->groups) watch_.stop(*limit, rows);
    }
  }

  bool satisfied() const override { return samples_ && watch_.sampledRows_ > 0; }

 private:
  StageWatch& watch_;
  bool samples_;
  std::vector<const Stage::Limit*> limits_;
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
  for (const Stage::Limit& limit : stage.limits) watcherOf(*limit.node)->add(limit);
  if (stage.sampling) watcherOf(*stage.plan);
}

StageWatch::~StageWatch() = default;

void StageWatch::stop(const Stage::Limit& limit, int64_t rows) {
  if (state_ == State::kCommitted) return;
  const std::scoped_lock lock(mutex_);
  if (state_ == State::kCommitted) return;
  if (state_.exchange(State::kStopped) == State::kRunning) stopped_ = {limit.kind, rows};
  throw StageStopped(stopped_);
}

void StageWatch::commit() {
  if (state_ == State::kCommitted) return;
  const std::scoped_lock lock(mutex_);
  if (state_ == State::kStopped) throw StageStopped(stopped_);
  state_ = State::kCommitted;
}

// Of the tables that the stage streams from; nothing if it is too early to tell.
std::optional<double> StageWatch::shareRead() const {
  const Plan& source = pipelineSource(*stage_.plan);
  if (const auto* scan = source.as<Scan>(); scan && scan->filters.empty()) {
    return static_cast<double>(profile_.find(source)->rows) / std::max(scan->table->estimateRows(), 1.0);
  }
  const QueryProgress& progress = query_.progress();
  const auto completed = static_cast<double>(progress.completedSplits - completedSplitsBefore_);
  if (completed == 0) return std::nullopt;
  // The splits of the other workers count as half done.
  return (completed + static_cast<double>(query_.workers() - 1) / 2) /
         static_cast<double>(progress.totalSplits - splitsBefore_);
}

void StageWatch::considerSampling(int64_t rows) {
  if (rows < stage_.sampling->rows || sampledRows_ > 0) return;
  const double expected = static_cast<double>(rows) / std::clamp(shareRead().value_or(1), 1e-9, 1.0);
  if (expected > stage_.sampling->worthStoring) sampledRows_ = expected;
}

std::optional<double> StageWatch::sampledRows() const {
  return sampledRows_ > 0 ? std::optional(sampledRows_.load()) : std::nullopt;
}

}  // namespace rubato
