#include "steer/odds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plan/canonical/plan_hash.h"

namespace rubato::steer {
namespace {

constexpr size_t kSteps = kCutOffShares.size();
// The steps up to this one are large gains, which other arms may give than small ones.
constexpr size_t kLastLargeStep = 3;
// Before any trial, about one arm in three is thought to win.
constexpr std::array<double, kSteps> kPriorScores = {-2.6, -2.4, -2.1, -1.8, -1.6, -1.4};

enum class Kind : uint8_t {
  kStep,
  kConstant,
  kSlowness,
  kSlownessClass,
  kGainSoFar,
  kLosses,
  kAliasCount,
  kArm,
  kSetting,
  kFamilyArm,
  kAfterWinner,
  kAfterLoser,
  kExtendsWinner,
  kLikeLoser,
  kFormer,
  kPlanModel,
  kRewrite,
  kAfterRewrite,
  kFurtherSettings,
  kFewerLoops,
};

struct Feature {
  uint64_t key;
  double value;
  double priorVariance;
  double priorMean = 0;
};
using Features = std::vector<Feature>;

uint64_t keyOf(Kind kind, uint64_t first = 0, uint64_t second = 0) {
  return scrambled(scrambled(first + (static_cast<uint64_t>(kind) << 56)) + second);
}

Feature planModelFeature(double advantage) { return {keyOf(Kind::kPlanModel), advantage, 0.05, 0.15}; }

Feature stepFeature(size_t step) { return {keyOf(Kind::kStep, step), 1, 0.1, kPriorScores[step]}; }

// The same feature for large or for small gains alone.
Feature forSizeOf(size_t step, const Feature& feature) {
  return {scrambled(feature.key + (step <= kLastLargeStep ? 1 : 2)), feature.value,
          feature.priorVariance / 2};
}

// A normal belief about a weight, or about a sum of them.
struct Belief {
  double mean = 0;
  double variance = 0;

  Belief operator+(const Belief& other) const { return {mean + other.mean, variance + other.variance}; }
  // With the probit's own noise.
  double spread() const { return std::sqrt(1 + variance); }
};

Belief weightOf(const std::vector<Odds::Weight>& weights, const Feature& feature) {
  const Odds::Weight weight = weights.empty() ? Odds::Weight() : weights[feature.key % Odds::kWeights];
  return {feature.priorMean + weight.shift,
          feature.priorVariance / (1 + feature.priorVariance * weight.precision)};
}

Belief termOf(const std::vector<Odds::Weight>& weights, const Feature& feature) {
  const Belief weight = weightOf(weights, feature);
  return {weight.mean * feature.value, weight.variance * feature.value * feature.value};
}

Feature armFeature(uint32_t arm, double value) { return {keyOf(Kind::kArm, arm), value, 0.1}; }

// A trial of an arm that is little known also teaches all other templates, so its score gets a bonus.
double curiosityAbout(const Candidate& candidate, const std::vector<Odds::Weight>& weights) {
  constexpr double kForUnknownArm = 0.3;
  double unknown = 0;
  for (const uint32_t alias : candidate.aliases) {
    const Feature feature = armFeature(alias, 1);
    unknown += weightOf(weights, feature).variance / feature.priorVariance;
  }
  return kForUnknownArm * unknown / static_cast<double>(candidate.aliases.size());
}

uint64_t classOf(double number) {
  return static_cast<uint64_t>(std::lround(std::clamp(number, -8.0, 8.0)) + 8);
}

// The share of their settings that two arms have in common.
double likeness(const Arm& a, const Arm& b) {
  double common = 0;
  for (const auto& [name, value] : a.settings) {
    const auto other = b.settings.find(name);
    common += other != b.settings.end() && other->second == value;
  }
  return common == 0 ? 0 : common / (static_cast<double>(a.settings.size() + b.settings.size()) - common);
}

// The share of a plan's joins that are nested loops.
double loopShare(const PlanTree& plan) {
  const auto count = [&](Operator kind) {
    return std::ranges::count(plan.nodes, kind, &PlanTree::Node::kind);
  };
  const auto loops = static_cast<double>(count(Operator::kLoopJoin));
  const auto others =
      count(Operator::kHashJoin) + count(Operator::kMergeJoin) + count(Operator::kBroadcastJoin);
  return loops > 0 ? loops / (loops + static_cast<double>(others)) : 0;
}

// What a template's state says about its candidates.
class Situation {
 public:
  Situation(const Evidence& evidence, double usualLog)
      : evidence_(evidence),
        incumbent_(evidence.candidates[evidence.incumbent]),
        seconds_(evidence.incumbentSeconds()),
        loopShare_(incumbent_.plan ? loopShare(*incumbent_.plan) : 0) {
    for (const Candidate& candidate : evidence.candidates) {
      const bool beaten = candidate.times.size() > 0 || candidate.slowerThan > seconds_ / 2;
      if (candidate.isUntried() && !candidate.arm.settings.empty())
        fewestSettings_ = std::min(fewestSettings_, candidate.arm.settings.size());
      if (beaten && &candidate != &incumbent_ && !candidate.arm.isDefault()) losers_.push_back(&candidate);
    }
    const double slowness = std::log(seconds_) - usualLog;
    const double gainSoFar = std::log2(evidence.defaultTimes().typical() / seconds_);
    common_ = {{keyOf(Kind::kConstant), 1, 0.1},
               {keyOf(Kind::kSlowness), std::clamp(slowness, -3.0, 3.0), 0.01, 0.15},
               {keyOf(Kind::kSlownessClass, classOf(slowness * 1.5)), 1, 0.03},
               {keyOf(Kind::kGainSoFar, classOf(std::ceil(gainSoFar))), 1, 0.03},
               {keyOf(Kind::kLosses), std::log1p(static_cast<double>(losers_.size())), 0.01, -0.1}};
  }

  // `member` of the plan model gives the opinion; without one, they all do.
  void describe(const Candidate& candidate, std::optional<size_t> member, Features& features) const {
    features = common_;
    const uint32_t id = candidate.aliases[0];
    const auto aliases = static_cast<double>(candidate.aliases.size());
    features.push_back({keyOf(Kind::kAliasCount, classOf(std::log2(aliases))), 1, 0.02});
    for (const uint32_t alias : candidate.aliases) {
      features.push_back(armFeature(alias, 1 / aliases));
      if (evidence_.family != 0)
        features.push_back({keyOf(Kind::kFamilyArm, evidence_.family, alias), 1 / aliases, 0.3});
      if (alias == evidence_.formerArm) features.push_back({keyOf(Kind::kFormer), 1, 0.1, 1});
    }
    for (const auto& [name, value] : candidate.arm.settings)
      features.push_back({keyOf(Kind::kSetting, hashText(name).low, hashText(value).low), 1, 0.05});
    // A rewrite is made from better knowledge than the engine has, and one that has won leaves little to
    // gain.
    if (!incumbent_.arm.rewrite.empty()) {
      features.push_back({keyOf(Kind::kAfterRewrite), 1, 0.3, -1});
    } else if (!candidate.arm.rewrite.empty()) {
      features.push_back({keyOf(Kind::kRewrite), 1, 0.1, 0.5});
    }
    features.push_back({keyOf(Kind::kAfterWinner, incumbent_.aliases[0], id), 1, 0.1});
    features.push_back({keyOf(Kind::kExtendsWinner), likeness(candidate.arm, incumbent_.arm), 0.1, 0.2});
    double likeLoser = 0;
    for (const Candidate* loser : losers_) {
      if (loser == &candidate) continue;
      features.push_back({keyOf(Kind::kAfterLoser, loser->aliases[0], id), 1, 0.03});
      likeLoser = std::max(likeLoser, likeness(candidate.arm, loser->arm));
    }
    features.push_back({keyOf(Kind::kLikeLoser), likeLoser, 0.1, -0.2});
    // Each setting overrules the optimizer, which is mostly right.
    if (const size_t settings = candidate.arm.settings.size(); settings > fewestSettings_)
      features.push_back(
          {keyOf(Kind::kFurtherSettings), static_cast<double>(settings - fewestSettings_), 0.02, -0.3});
    // An optimizer's worst plans loop over far more rows than it expected.
    if (candidate.plan && incumbent_.plan)
      features.push_back({keyOf(Kind::kFewerLoops), loopShare_ - loopShare(*candidate.plan), 0.2, 1.5});
    if (candidate.predicted && incumbent_.predicted)
      features.push_back(planModelFeature(advantage(candidate, member)));
  }

  // The first step that a candidate has not yet been seen to outlast.
  size_t firstOpenStep(const Candidate& candidate) const {
    constexpr double kSlack = 1.15;
    return std::ranges::upper_bound(kCutOffShares, kSlack * candidate.slowerThan / seconds_) -
           kCutOffShares.begin();
  }

  double seconds() const { return seconds_; }

 private:
  double advantage(const Candidate& candidate, std::optional<size_t> member) const {
    const auto opinion = [&](const PlanModel::Prediction& all) {
      return member ? all[*member] : std::accumulate(all.begin(), all.end(), 0.0) / PlanModel::kMembers;
    };
    return std::clamp(opinion(*incumbent_.predicted) - opinion(*candidate.predicted), -3.0, 3.0);
  }

  const Evidence& evidence_;
  const Candidate& incumbent_;
  double seconds_;
  double loopShare_;
  // Of the untried arms that have any.
  size_t fewestSettings_ = SIZE_MAX;
  std::vector<const Candidate*> losers_;
  Features common_;
};

// One step of assumed-density filtering.
void observe(std::vector<Odds::Weight>& weights, const Features& features, bool finished) {
  Belief score;
  for (const Feature& feature : features) score = score + termOf(weights, feature);
  const double sign = finished ? 1 : -1;
  const double margin = sign * score.mean / score.spread();
  const double pull = normalHazard(margin);
  // So that no weight ever stops following the workload.
  constexpr float kMostPrecision = 2000;
  for (const Feature& feature : features) {
    const double variance = weightOf(weights, feature).variance;
    const double reach = feature.value * variance / score.spread();
    const double narrowed = variance - reach * reach * pull * (pull + margin);
    Odds::Weight& weight = weights[feature.key % Odds::kWeights];
    weight.shift += static_cast<float>(sign * reach * pull);
    weight.precision =
        std::min(weight.precision + static_cast<float>(1 / narrowed - 1 / variance), kMostPrecision);
  }
}

}  // namespace

// Trials are best made early, so the search starts bold and then settles. A template that keeps coming shows
// that it will go on doing so, and in time earns the trials with longer odds.
double horizonOf(const Evidence& evidence, double youngHorizon) {
  constexpr double kSettlingAge = 14;
  constexpr double kSharpness = 8;
  constexpr double kShareOfAge = 0.1;
  // One that the bank could not pay for has not had its youth yet.
  constexpr double kAgePerTrial = 4;
  const auto tried =
      std::ranges::count_if(evidence.candidates, [](const Candidate& each) { return !each.isUntried(); });
  const double age = std::min<double>(evidence.age, kAgePerTrial * static_cast<double>(tried));
  return youngHorizon / (1 + std::pow(age / kSettlingAge, kSharpness)) + kShareOfAge * evidence.age;
}

void Odds::noteDefault(double seconds) {
  constexpr double kMostRuns = 500;
  defaultRuns = std::min(defaultRuns + 1, kMostRuns);
  usualLog += (std::log(seconds) - usualLog) / defaultRuns;
}

Prospects Odds::prospects(const Evidence& evidence, double horizon, Draws& draws) const {
  const Situation situation(evidence, usualLog);
  const size_t member = draws.below(PlanModel::kMembers);
  Prospects best{};
  Features features;
  for (uint32_t number = 1; number < evidence.candidates.size(); ++number) {
    const Candidate& candidate = evidence.candidates[number];
    const size_t first = situation.firstOpenStep(candidate);
    if (candidate.barred || candidate.times.size() > 0 || first == kSteps) continue;
    situation.describe(candidate, member, features);
    Belief large{.mean = curiosityAbout(candidate, weights)};
    Belief small = large;
    for (const Feature& feature : features) {
      const Belief shared = termOf(weights, feature);
      large = large + shared + termOf(weights, forSizeOf(0, feature));
      small = small + shared + termOf(weights, forSizeOf(kSteps, feature));
    }
    double running = 1;
    double gain = 0;
    for (size_t step = first; step < kSteps; ++step) {
      const Belief score = (step <= kLastLargeStep ? large : small) + termOf(weights, stepFeature(step));
      const double finishing = running * normalBelow(score.mean / score.spread());
      const double share = kCutOffShares[step];
      gain += finishing * (1 - (share + (step > 0 ? kCutOffShares[step - 1] : 0)) / 2);
      running -= finishing;
      const double cutOff = share * situation.seconds();
      const Prospect prospect{number, cutOff, horizon * gain * situation.seconds(), running * cutOff};
      if (best[step].candidate == 0 || prospect.worth() > best[step].worth()) best[step] = prospect;
    }
  }
  return best;
}

void Odds::learn(const Evidence& evidence, const Attempt& trial, const Outcome& outcome) {
  const Candidate& candidate = evidence.candidates[trial.candidate];
  const Situation situation(evidence, usualLog);
  Features shared;
  situation.describe(candidate, std::nullopt, shared);
  weights.resize(kWeights);
  for (size_t step = situation.firstOpenStep(candidate); step < kSteps; ++step) {
    constexpr double kSlack = 0.9;
    const double end = kCutOffShares[step] * situation.seconds();
    const bool finished = outcome.end == Outcome::End::kFinished && outcome.seconds <= end;
    if (outcome.end == Outcome::End::kCutOff && trial.cutOff < kSlack * end) return;
    Features features = shared;
    for (const Feature& feature : shared) features.push_back(forSizeOf(step, feature));
    features.push_back(stepFeature(step));
    observe(weights, features, finished);
    if (finished) return;
  }
}

double Odds::planModelWeight() const { return weightOf(weights, planModelFeature(1)).mean; }

}  // namespace rubato::steer
