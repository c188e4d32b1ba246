#pragma once

#include <array>
#include <cstdint>
#include <deque>

namespace rubato::steer {

// The seconds that steering may still lose. Spending no more than available() keeps the total time within
// kShare of the default's, both since the start and over the latest runs, so that old savings cannot pay for
// a bad stretch now.
class Bank {
 public:
  // Of the default's time. The promise is 5%: cancelling takes a moment, and times are noisy.
  static constexpr double kShare = 0.04;

  // A template's place among the latest runs.
  using Turn = uint64_t;

  // Starts the account of one more run, and forgets all but the latest `window`.
  Turn nextTurn(size_t window);
  // The share of a run's default time, and what the run saved or lost against that.
  void earn(double seconds);
  // Negative for a refund.
  void spend(double seconds);
  double balance() const;
  // What the latest runs have earned: the most that the balance can come to.
  double income() const { return income_; }

  // Of spending `cost` seconds to come out `worth` ahead. While seconds are scarce, it is mostly the return
  // on each that counts: one slow query must not use up what would have found several gains.
  static double priority(double worth, double cost);
  // A template announces the trial that it would like at its next run, so that lesser ones leave it the
  // means. A claim lapses with its turn, and 0 seconds withdraw it.
  void claim(Turn turn, double priority, double seconds);
  // The balance less the claims of a higher priority.
  double available(double priority) const;

 private:
  static constexpr size_t kRanks = 64;

  struct Entry {
    double earned = 0;
    double spent = 0;
    double claimed = 0;
    size_t rank = 0;
  };

  static size_t rankOf(double priority);

  double total_ = 0;
  double income_ = 0;
  double spending_ = 0;
  std::deque<Entry> entries_{1};
  // That of the first entry.
  Turn firstTurn_ = 1;
  std::array<double, kRanks> claims_{};
};

}  // namespace rubato::steer
