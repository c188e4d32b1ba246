#pragma once

#include <cstdint>
#include <vector>

#include "optimizer/statistics.h"

namespace rubato {

// The share of pairs of rows in which two columns are equal, by their counts and bounds alone.
double equalitySelectivity(const ColumnStatistics& a, const ColumnStatistics& b);

// The equalities between one relation and some partners that are joined with each other already. Each key
// counts once, however many partners have it, and keys that two tables share count as one composite key.
class KeyLinks {
 public:
  // Further keys are ignored; so many leave no rows anyway.
  static constexpr size_t kMaxKeys = 64;

  // Both columns are measured(), and outlive this object.
  struct KeyPair {
    const ColumnStatistics* own = nullptr;
    const ColumnStatistics* other = nullptr;
    // Numbers the relation's keys from 0.
    size_t key = 0;
    bool nullsEqual = false;
  };

  void add(size_t partner, KeyPair pair);
  // Comes after the last add(). Comparing samples shows skew and correlation, and takes microseconds a link.
  void estimate(bool compareSamples);

  // The logarithm of the share of pairs that match, given which partners are there.
  template <typename IsPresent>
  double logSelectivity(IsPresent isPresent) const {
    double sum = 0;
    uint64_t covered = 0;
    for (const Link& link : links_) {
      if (!isPresent(link.partner) || (link.keys & ~covered) == 0) continue;
      sum += link.keys & covered ? logSelectivityGiven(link, link.keys & covered) : link.logSelectivity;
      covered |= link.keys;
      if (covered == allKeys_) break;
    }
    return sum;
  }

 private:
  // The keys between one source of the relation's columns and one of a partner's.
  struct Link {
    size_t partner = 0;
    uint64_t keys = 0;
    double logSelectivity = 0;
    std::vector<KeyPair> pairs;
    // By the keys that are known to match.
    mutable std::vector<std::pair<uint64_t, double>> given;
  };

  double logSelectivityGiven(const Link& link, uint64_t matching) const;

  std::vector<Link> links_;
  uint64_t allKeys_ = 0;
  bool compareSamples_ = false;
};

}  // namespace rubato
