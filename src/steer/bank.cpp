#include "steer/bank.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rubato::steer {

double Bank::priority(double worth, double cost) {
  constexpr double kWeightOfCost = 0.8;
  constexpr double kLeastCost = 1e-9;
  return worth / std::pow(std::max(cost, kLeastCost), kWeightOfCost);
}

size_t Bank::rankOf(double priority) {
  constexpr double kMiddle = kRanks / 2.0;
  return priority > 0 ? static_cast<size_t>(std::clamp(std::log2(priority) + kMiddle, 0.0, kRanks - 1.0)) : 0;
}

Bank::Turn Bank::nextTurn(size_t window) {
  entries_.emplace_back();
  for (; entries_.size() > window; ++firstTurn_) {
    claim(firstTurn_, 0, 0);
    income_ -= entries_.front().earned;
    spending_ -= entries_.front().spent;
    entries_.pop_front();
  }
  return firstTurn_ + entries_.size() - 1;
}

void Bank::earn(double seconds) {
  entries_.back().earned += seconds;
  income_ += seconds;
  total_ += seconds;
}

void Bank::spend(double seconds) {
  entries_.back().spent += seconds;
  spending_ += seconds;
  total_ -= seconds;
}

double Bank::balance() const { return std::min(total_, income_ - spending_); }

void Bank::claim(Turn turn, double priority, double seconds) {
  if (turn < firstTurn_) return;
  Entry& entry = entries_[turn - firstTurn_];
  claims_[entry.rank] -= entry.claimed;
  entry.rank = rankOf(priority);
  entry.claimed = seconds;
  claims_[entry.rank] += seconds;
}

double Bank::available(double priority) const {
  return balance() - std::accumulate(claims_.begin() + rankOf(priority) + 1, claims_.end(), 0.0);
}

}  // namespace rubato::steer
