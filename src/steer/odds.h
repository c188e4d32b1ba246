#pragma once

#include <array>
#include <vector>

#include "steer/draws.h"
#include "steer/evidence.h"

namespace rubato::steer {

// A trial is cut off at one of these shares of the incumbent's time. A short one finds a large gain cheaply.
inline constexpr std::array kCutOffShares = {1.0 / 32, 1.0 / 12, 0.25, 0.5, 0.75, kWinningRatio};

// How many more runs a gain is taken to serve. `youngHorizon` is that of a new template.
double horizonOf(const Evidence& evidence, double youngHorizon);

// A trial that could be made. Candidate 0 means none.
struct Prospect {
  uint32_t candidate = 0;
  double cutOff = 0;
  // The expected seconds gained over the horizon, and those lost in the trial itself.
  double gain = 0;
  double loss = 0;

  double worth() const { return gain - loss; }
};
// The best one for each cut-off.
using Prospects = std::array<Prospect, kCutOffShares.size()>;

// Learns from the trials of all templates how likely a candidate is to finish by each cut-off. It is a
// survival model in discrete time, so a trial that was cut off teaches just what it showed. Each step's
// chance is a Bayesian probit regression on hashed features: the arm, the arms that won and lost before it,
// the family, how slow the query is, the plan's nested loops, and the plan model's opinion, which thus gets
// the weight that it earns.
class Odds {
 public:
  struct Weight {
    // Both relative to the prior.
    float shift = 0;
    float precision = 0;
  };
  static constexpr size_t kWeights = size_t{1} << 14;

  void noteDefault(double seconds);
  // Under one random member of the plan model.
  Prospects prospects(const Evidence& evidence, double horizon, Draws& draws) const;
  // Call it before the evidence has the outcome.
  void learn(const Evidence& evidence, const Attempt& trial, const Outcome& outcome);
  // Of the plan model's predicted log ratio.
  double planModelWeight() const;

  // Empty until something has been learned.
  std::vector<Weight> weights;
  // The mean log of the default's seconds, and the runs that it covers.
  double usualLog = 0;
  double defaultRuns = 0;
};

}  // namespace rubato::steer
