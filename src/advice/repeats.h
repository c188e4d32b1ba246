#pragma once

#include <unordered_map>

#include "advice/report.h"
#include "analysis/analysis.h"

namespace rubato::advice {

// Counts the queries, view candidates and subplans that a log repeats. What came only once costs no text.
class RepeatCounter {
 public:
  struct Runs {
    std::string_view sql;
    int64_t count = 0;
    int64_t loggedBytes = 0;
  };

  // Of a valid query.
  void add(const analysis::Result& result, const Runs& runs);
  void list(size_t most, Report& report) const;

 private:
  struct Description {
    std::string detail;
    std::vector<std::string> tables;
    std::string example;
    size_t planNodes = 0;
  };
  struct Tally {
    int64_t runs = 0;
    int64_t queries = 0;
    int64_t loggedBytes = 0;
    // The sum of the queries' hashes, which tells one set of them from another.
    uint64_t members = 0;
    // Null until it is worth listing.
    std::unique_ptr<Description> description;

    void add(const Runs& added, bool isNewQuery, PlanHash query);
  };
  using Tallies = std::unordered_map<PlanHash, Tally, PlanHash::Bucket>;

  void addSubplans(const analysis::Result& result, const Runs& runs, bool isNewQuery);
  static std::vector<Repeat> best(const Tallies& tallies, size_t most);

  Tallies queries_;
  Tallies views_;
  Tallies subplans_;
  int64_t repeatedRuns_ = 0;
};

}  // namespace rubato::advice
