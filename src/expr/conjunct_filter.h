#pragma once

#include <memory>
#include <span>

#include "expr/expr.h"
#include "vector/batch.h"

namespace rubato {

// Applies conjuncts to batches, inside scans and in the engine alike. It orders them by measured time
// per dropped row, the loading of lazy columns included, and retires runtime filters that drop little.
// A conjunct's error is raised only for a row that all the others keep. One thread uses it at a time.
class ConjunctFilter {
 public:
  // `layout` names the columns of the batches to come, and `outputs` the positions of those wanted after.
  ConjunctFilter(std::span<const ExprPtr> conjuncts, std::span<const Column> layout,
                 std::vector<size_t> outputs);
  ConjunctFilter(ConjunctFilter&&) noexcept;
  ConjunctFilter& operator=(ConjunctFilter&&) noexcept;
  ~ConjunctFilter();

  // The output columns of the rows that pass. Columns that no conjunct reads stay lazy.
  Batch apply(Batch batch);
  // The numbers of the rows that pass, good until the next call.
  Rows select(Batch batch);

  // A flag for each conjunct: whether it is known to hold for every row from now on, and so need not run.
  void setProven(const std::vector<bool>& proven);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rubato
