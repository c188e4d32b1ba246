// What a Learner does away from the queries' way. The lock is released around all that takes long.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "steer/arm_search.h"
#include "steer/learner.h"
#include "steer/thread_time.h"

namespace rubato::steer {
namespace {

// The share of a query's time that a search for arms is expected to gain.
constexpr double kGainOfSearch = 0.1;
constexpr double kUsualPlans = 20;

constexpr size_t kExperienceWindow = 2000;
constexpr size_t kLeastNewTrials = 8;
constexpr size_t kStepsPerNewTrial = 24;
constexpr size_t kMostSteps = 2000;
// A guess on the high side, for all members and their predictions.
constexpr double kSecondsPerStep = 0.0005;
// Training may take this share of what its trials took.
constexpr double kTrainingShare = 0.1;
constexpr size_t kMostRepredicted = 1000;

template <typename Lock>
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  Lock& lock_;
};

// Nothing if it throws.
template <typename Action>
auto attempted(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// Returns the processor time that it took. A thread cannot get its priority back, and passes it on to those
// that it starts, so this has one of its own.
double atLowPriority(FunctionRef<void()> action) {
  const auto run = [action] {
    constexpr int kLowest = 19;
    setpriority(PRIO_PROCESS, gettid(), kLowest);
    action();
    return threadSeconds();
  };
  return std::async(std::launch::async, run).get();
}

bool hasNodes(const Candidate& candidate) { return candidate.plan && !candidate.plan->nodes.empty(); }

}  // namespace

// The slowest are searched first. After that, idle time goes where it gains the most for each second.
double Learner::worthOfWaiting(const Template& known) const {
  const Evidence& evidence = known.evidence;
  if (!evidence.searched)
    return std::max(hints_->horizon, horizonOf(evidence, 0)) * kGainOfSearch * evidence.incumbentSeconds();
  if (evidence.challenger != 0 || evidence.isAuditDue()) return HUGE_VAL;
  const Prospect& longest = known.prospects.back();
  return longest.candidate == 0 ? 0 : longest.gain / longest.cutOff;
}

void Learner::offer(uint64_t key, MakeTarget makeTarget, Lock& lock) {
  const Template* known = inMemory(key);
  if (!known || !isSlow(known->evidence)) return;
  const Evidence& evidence = known->evidence;
  // Only planning corrects this figure, which one wait in the engine's queue can have spoiled.
  constexpr double kDoubt = 0.98;
  if (!evidence.searched && worthOfWaiting(*known) <= kUsualPlans * standing_.planSeconds)
    standing_.planSeconds *= kDoubt;
  const auto before = waiting_.find(key);
  if (before != waiting_.end()) before->second->worth = worthOfWaiting(*known);
  const bool wanted = evidence.isPredictable() && before == waiting_.end() &&
                      (!evidence.searched || (options_.mode == Mode::kIdle && idleAttempt(*known)));
  const auto waiting = wanted ? std::make_shared<Waiting>(Waiting{.worth = worthOfWaiting(*known),
                                                                  .searching = !evidence.searched,
                                                                  .generation = evidence.generation})
                              : nullptr;
  {
    const Unlocked unlocked(lock);
    if (waiting) waiting->target = attempted(makeTarget).value_or(nullptr);
  }
  if (waiting && waiting->target) waiting_.emplace(key, waiting);
  if (waiting_.size() > options_.maxWaiting)
    waiting_.erase(
        std::ranges::min_element(waiting_, {}, [](const auto& each) { return each.second->worth; }));
  if (surroundings_.wake) surroundings_.wake();
}

bool Learner::work(const std::stop_token& stop) {
  Lock lock(mutex_);
  if (stop.stop_requested() || (options_.mode == Mode::kIdle && !isIdle())) return false;
  return planNext(stop, lock) || train(stop, lock) ||
         (options_.mode == Mode::kIdle && exploreNext(stop, lock));
}

bool Learner::isIdle() const {
  return activity_.use_count() == 1 && Clock::now() - lastActive_ >= options_.idleDelay;
}

void Learner::charge(double& total, double seconds) {
  total += seconds;
  if (options_.mode == Mode::kOnline) bank_.spend(seconds);
}

bool Learner::mayPlan(const Waiting& waiting) const {
  if (!waiting.searching || options_.mode == Mode::kIdle) return waiting.searching;
  // Neither of these takes an EXPLAIN.
  if (waiting.hints && waiting.arms.empty()) return true;
  if (!waiting.hints && waiting.target->mayRewrite()) return bank_.balance() > 0;
  // A trial claims its expected loss, but cannot start without its whole cut-off.
  constexpr double kCutOffPerLoss = 1.5;
  const double cost = kUsualPlans * standing_.planSeconds;
  const double claimed = bank_.balance() - bank_.available(Bank::priority(waiting.worth, cost));
  return bank_.balance() > kCutOffPerLoss * claimed + standing_.planSeconds && waiting.worth > cost;
}

bool Learner::planNext(const std::stop_token& stop, Lock& lock) {
  const auto best = std::ranges::max_element(
      waiting_, {}, [&](const auto& each) { return mayPlan(*each.second) ? each.second->worth : -1; });
  if (best == waiting_.end() || !mayPlan(*best->second)) return false;
  const auto [key, waiting] = *best;
  Template* known = inMemory(key);
  if (!known || known->evidence.generation != waiting->generation) {
    waiting_.erase(key);
  } else if (!waiting->hints) {
    askTarget(key, *waiting, stop, lock);
  } else if (!waiting->arms.empty()) {
    planArm(key, *waiting, stop, lock);
  } else {
    if (!addRewrites(known->evidence, waiting->rewrites))
      waiting->arms = armsToPlan(known->evidence, *waiting->hints, waiting->rewrites);
    std::ranges::reverse(waiting->arms);
    waiting->searching = !waiting->arms.empty();
    known->evidence.searched = !waiting->searching;
    refresh(*known);
    unwritten_.insert(key);
    waiting->worth = worthOfWaiting(*known);
    if (!waiting->searching && options_.mode == Mode::kOnline) waiting_.erase(key);
  }
  return true;
}

void Learner::askTarget(uint64_t key, Waiting& waiting, const std::stop_token& stop, Lock& lock) {
  Target& target = *waiting.target;
  const auto isFixed = [&](const std::string& name) { return !target.maySet(name, stop); };
  const auto ask = [&] {
    auto hints = std::make_shared<HintSet>(*hints_);
    std::erase_if(hints->hints, [&](const Hint& hint) { return isFixed(hint.name); });
    std::erase_if(hints->withAnyHint, [&](const auto& setting) { return isFixed(setting.first); });
    waiting.rewrites = attempted([&] { return target.rewrites(stop); }).value_or(std::vector<Arm>());
    std::erase_if(waiting.rewrites, [&](const Arm& arm) {
      return std::ranges::any_of(arm.settings, isFixed, &Settings::value_type::first);
    });
    return hints;
  };
  double seconds = 0;
  {
    const Unlocked unlocked(lock);
    const double start = target.clock();
    waiting.hints = attempted(ask).value_or(nullptr);
    seconds = target.clock() - start;
  }
  charge(totals_.planning, seconds);
  if (!waiting.hints) waiting_.erase(key);
}

void Learner::planArm(uint64_t key, Waiting& waiting, const std::stop_token& stop, Lock& lock) {
  const Arm arm = std::move(waiting.arms.back());
  waiting.arms.pop_back();
  const std::shared_ptr<const PlanModel> model = model_;
  std::optional<PlanTree> plan;
  std::optional<PlanModel::Prediction> predicted;
  double seconds = 0;
  {
    const Unlocked unlocked(lock);
    const double start = waiting.target->clock();
    plan = attempted([&] { return waiting.target->plan(arm, stop); });
    if (plan && model && !plan->nodes.empty()) predicted = model->predict(*plan);
    seconds = waiting.target->clock() - start;
  }
  charge(totals_.planning, seconds);
  constexpr double kWeightOfLatest = 0.1;
  standing_.planSeconds +=
      (standing_.planSeconds == 0 ? 1 : kWeightOfLatest) * (seconds - standing_.planSeconds);
  Template* known = inMemory(key);
  if (stop.stop_requested() || !known || known->evidence.generation != waiting.generation) return;
  Evidence& evidence = known->evidence;
  unwritten_.insert(key);
  if (plan) {
    addHiddenSettings(*plan, arm, *hints_);
    const size_t before = evidence.candidates.size();
    evidence.candidates[evidence.addPlan(arm, std::move(*plan))].predicted = predicted;
    // A search that the bank holds up should not hold up the trials.
    if (evidence.candidates.size() > before && std::has_single_bit(before)) refresh(*known);
  } else if (arm.isDefault()) {
    // The engine may be down. The query's next run asks again.
    waiting_.erase(key);
  } else {
    evidence.refused.push_back(arm.id());
  }
}

std::optional<Attempt> Learner::idleAttempt(const Template& known) const {
  const Evidence& evidence = known.evidence;
  if (!evidence.isPredictable() || !isSlow(evidence)) return std::nullopt;
  if (evidence.isAuditDue()) return Attempt{Purpose::kAudit, 0, evidence.auditCutOff()};
  if (evidence.challenger != 0)
    return Attempt{Purpose::kTrial, evidence.challenger, evidence.confirmingCutOff()};
  // Each plan gets its full time in the end, but a short trial goes first where it promises more.
  const Prospect& longest = known.prospects.back();
  if (longest.candidate == 0) return std::nullopt;
  const Prospect& best = *std::ranges::max_element(known.prospects, {}, &Prospect::worth);
  const Prospect& chosen = best.worth() > 0 && best.worth() > 1.1 * longest.worth() ? best : longest;
  return Attempt{Purpose::kTrial, chosen.candidate, chosen.cutOff};
}

bool Learner::exploreNext(const std::stop_token& stop, Lock& lock) {
  const auto best =
      std::ranges::max_element(waiting_, {}, [](const auto& each) { return each.second->worth; });
  if (best == waiting_.end()) return false;
  const auto [key, waiting] = *best;
  Template* known = inMemory(key);
  const std::optional<Attempt> attempt =
      known && waiting->target->canRun() ? idleAttempt(*known) : std::nullopt;
  if (!attempt) {
    waiting_.erase(key);
    return true;
  }
  std::stop_source source;
  idleRun_ = source;
  const std::stop_callback forwarding(stop, [&] { source.request_stop(); });
  std::optional<Decision> decision = issue({.key = key}, known, {.attempt = *attempt});
  // The incumbent follows only where there are rows to check, as nobody waits for an answer.
  do {
    Outcome outcome;
    {
      const Unlocked unlocked(lock);
      outcome = attempted([&] {
                  return waiting->target->run(decision->arm, decision->cutOff, source.get_token());
                }).value_or(Outcome{Outcome::End::kFailed});
    }
    if (source.stop_requested()) outcome.end = Outcome::End::kAbandoned;
    decision = settle(*decision, outcome);
  } while (decision && decision->ticket->attempt.checked != 0);
  idleRun_ = std::stop_source(std::nostopstate);
  known = inMemory(key);
  if (!known || !known->evidence.isPredictable()) {
    waiting_.erase(key);
    return true;
  }
  waiting->generation = known->evidence.generation;
  waiting->searching = !known->evidence.searched;
  waiting->worth = worthOfWaiting(*known);
  return true;
}

std::vector<Experience> Learner::experienceWindow() const {
  std::vector<Experience> window;
  for (const Template& known : templates_) {
    const std::vector<Candidate>& candidates = known.evidence.candidates;
    if (window.size() >= kExperienceWindow) break;
    if (!hasNodes(candidates[0]) || candidates[0].times.size() == 0) continue;
    for (const Candidate& candidate : std::span(candidates).subspan(1)) {
      const bool censored = candidate.times.size() == 0;
      const double seconds = censored ? candidate.slowerThan : candidate.times.typical();
      if (!hasNodes(candidate) || seconds == 0) continue;
      window.push_back({candidate.plan, candidates[0].plan, std::log(seconds / candidates[0].times.typical()),
                        censored, known.key + candidate.aliases[0]});
    }
  }
  return window;
}

bool Learner::train(const std::stop_token& stop, Lock& lock) {
  const size_t steps = std::min(kMostSteps, newTrials_ * kStepsPerNewTrial);
  const double cost = kSecondsPerStep * static_cast<double>(steps);
  if (!options_.usesPlanModel || newTrials_ < kLeastNewTrials || cost > kTrainingShare * newTrialSeconds_ ||
      (options_.mode == Mode::kOnline && cost > bank_.balance()))
    return false;
  newTrials_ = 0;
  newTrialSeconds_ = 0;
  const std::vector<Experience> window = experienceWindow();
  if (window.size() < kLeastNewTrials) return false;
  const double start = threadSeconds();
  const auto model = model_ ? std::make_shared<PlanModel>(*model_) : std::make_shared<PlanModel>();
  double seconds = 0;
  {
    const Unlocked unlocked(lock);
    seconds = atLowPriority([&] { model->train(window, steps, stop); });
  }
  if (stop.stop_requested()) return false;
  model_ = model;
  modelUnwritten_ = true;
  predictRecent(lock);
  charge(totals_.training, seconds + threadSeconds() - start);
  return true;
}

// A template's predictions are compared with each other, so they all come from one model.
void Learner::predictRecent(Lock& lock) {
  std::vector<uint64_t> keys;
  size_t plans = 0;
  for (auto known = templates_.begin(); known != templates_.end() && plans < kMostRepredicted; ++known) {
    if (known->prospects.back().candidate == 0) continue;
    keys.push_back(known->key);
    plans += known->evidence.candidates.size();
  }
  const std::shared_ptr<const PlanModel> model = model_;
  for (const uint64_t key : keys) {
    Template* known = inMemory(key);
    if (!known) continue;
    std::vector<Candidate> candidates = known->evidence.candidates;
    const uint32_t generation = known->evidence.generation;
    {
      const Unlocked unlocked(lock);
      for (Candidate& candidate : candidates) {
        if (hasNodes(candidate)) candidate.predicted = model->predict(*candidate.plan);
      }
    }
    known = inMemory(key);
    if (!known || known->evidence.generation != generation ||
        known->evidence.candidates.size() != candidates.size())
      continue;
    for (size_t i = 0; i < candidates.size(); ++i)
      known->evidence.candidates[i].predicted = candidates[i].predicted;
    refresh(*known);
  }
}

}  // namespace rubato::steer
