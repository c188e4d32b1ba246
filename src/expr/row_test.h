#pragma once

#include <memory>
#include <span>

#include "expr/domain.h"
#include "vector/batch.h"

namespace rubato {

// One step of a filter: finds the rows for which a predicate is true.
class RowTest {
 public:
  virtual ~RowTest() = default;

  // Returns how many rows pass and, unless all do, writes their numbers. A row that fails passes, and
  // goes into `errors`, which starts empty. `rows` has room for every row and a buffer's padding.
  virtual uint32_t select(const Batch& batch, uint32_t* rows, RowErrors& errors) = 0;
};

// A test on one column runs once for each dictionary entry, and then on the codes.

// For batches of one column.
std::unique_ptr<RowTest> makeDomainTest(const Domain& domain);
// For batches of these columns: those that the predicate reads, each once.
std::unique_ptr<RowTest> makePredicateTest(const ExprPtr& predicate, std::span<const Column> columns);

}  // namespace rubato
