#include "expr/row_test.h"

#include "expr/comparison.h"
#include "expr/dictionary_memo.h"
#include "expr/domain_matcher.h"
#include "expr/evaluator.h"
#include "expr/key_set.h"
#include "expr/row_bits.h"

namespace rubato {
namespace {

void setBit(uint64_t* bits, uint32_t row) { bits[row / kRowsPerWord] |= uint64_t{1} << (row % kRowsPerWord); }

// A test that works out a bit a row.
class BitTest : public RowTest {
 public:
  uint32_t select(const Batch& batch, uint32_t* rows, RowErrors& errors) final {
    test(batch, bits_.resize(wordsFor(batch.rows())), errors);
    return bitsToRows(bits_.data(), batch.rows(), rows);
  }

 private:
  virtual void test(const Batch& batch, uint64_t* bits, RowErrors& errors) = 0;

  PodVector<uint64_t> bits_;
};

class DomainTest final : public BitTest {
 public:
  explicit DomainTest(const Domain& domain) : matcher_(domain) {}

 private:
  void test(const Batch& batch, uint64_t* bits, RowErrors& /*errors*/) override {
    matcher_.match(*flatten(batch.column(0)), bits);
  }

  DomainMatcher matcher_;
};

class ColumnComparisonTest final : public BitTest {
 public:
  explicit ColumnComparisonTest(Comparison comparison) : comparison_(comparison) {}

 private:
  void test(const Batch& batch, uint64_t* bits, RowErrors& /*errors*/) override {
    const VectorPtr left = flatten(batch.column(0));
    const VectorPtr right = flatten(batch.column(1));
    compareValues(comparison_, *left, *right, bits);
    assignNullBits(*left, false, bits);
    assignNullBits(*right, false, bits);
  }

  Comparison comparison_;
};

class ExpressionTest final : public BitTest {
 public:
  ExpressionTest(const ExprPtr& predicate, std::span<const Column> columns)
      : evaluator_({&predicate, 1}, columns) {}

 private:
  void test(const Batch& batch, uint64_t* bits, RowErrors& errors) override {
    const VectorPtr flat = flatten(evaluator_.evaluateDeferringErrors(batch, errors));
    testBytes(flat->values<uint8_t>(), flat->size(), bits);
    assignNullBits(*flat, false, bits);
    for (uint32_t row = 0; row < errors.end(); ++row) {
      if (errors.at(row)) setBit(bits, row);
    }
  }

  Evaluator evaluator_;
};

class KeySetTest final : public BitTest {
 public:
  explicit KeySetTest(KeySetPtr keys) : keys_(std::move(keys)) {}

 private:
  void test(const Batch& batch, uint64_t* bits, RowErrors& /*errors*/) override {
    keys_->test(*flatten(batch.column(0)), bits);
  }

  KeySetPtr keys_;
};

// Runs a test of one column on dictionary entries where that pays.
class DictionaryTest final : public RowTest {
 public:
  explicit DictionaryTest(std::unique_ptr<RowTest> test) : test_(std::move(test)) {}

  uint32_t select(const Batch& batch, uint32_t* rows, RowErrors& errors) override {
    const Vector& column = *batch.column(0);
    const Entries* entries =
        column.isFlat() ? nullptr
                        : memo_.get(column, [&](const VectorPtr& base) { return testEntries(base); });
    if (!entries) return test_->select(batch, rows, errors);

    const uint32_t count = batch.rows();
    for (uint32_t row = 0; !entries->errors.empty() && row < count; ++row) {
      if (const RowErrors::ErrorPtr& error = entries->errors.at(column.leafRow(row))) errors.add(row, error);
    }
    if (entries->passing == 0) return 0;
    if (entries->passing == column.base()->size()) return count;
    if (column.isConstant()) return entries->table[0] & 1 ? count : 0;
    testCodes(column.indices(), count, entries->table.data(), column.base()->size(),
              bits_.resize(wordsFor(count)));
    return bitsToRows(bits_.data(), count, rows);
  }

 private:
  struct Entries {
    uint32_t passing = 0;
    PodVector<uint64_t> table;
    RowErrors errors;
  };

  Entries testEntries(const VectorPtr& base) {
    Entries entries{.table = PodVector<uint64_t>(wordsFor(base->size()), 0)};
    PodVector<uint32_t> rows(base->size());
    entries.passing = test_->select(Batch({base}, base->size()), rows.data(), entries.errors);
    if (entries.passing == base->size()) return entries;
    for (const uint32_t entry : rows.first(entries.passing)) setBit(entries.table.data(), entry);
    return entries;
  }

  std::unique_ptr<RowTest> test_;
  DictionaryMemo<Entries> memo_;
  PodVector<uint64_t> bits_;
};

bool readsColumnsDirectly(const Expr& predicate, std::span<const Column> columns) {
  return std::equal(predicate.arguments.begin(), predicate.arguments.end(), columns.begin(), columns.end(),
                    [](const ExprPtr& argument, const Column& column) {
                      return argument->is(ExprKind::kColumn) && argument->column == column.id &&
                             column.type.comparesAsStored();
                    });
}

std::unique_ptr<RowTest> makeValueTest(const ExprPtr& predicate, std::span<const Column> columns) {
  if (readsColumnsDirectly(*predicate, columns)) {
    if (predicate->keys) return std::make_unique<KeySetTest>(predicate->keys);
    if (predicate->is(ExprKind::kCompare) && predicate->comparison != Comparison::kDistinct) {
      return std::make_unique<ColumnComparisonTest>(predicate->comparison);
    }
  }
  return std::make_unique<ExpressionTest>(predicate, columns);
}

}  // namespace

std::unique_ptr<RowTest> makeDomainTest(const Domain& domain) {
  return std::make_unique<DictionaryTest>(std::make_unique<DomainTest>(domain));
}

std::unique_ptr<RowTest> makePredicateTest(const ExprPtr& predicate, std::span<const Column> columns) {
  std::unique_ptr<RowTest> test = makeValueTest(predicate, columns);
  if (columns.size() != 1 || !predicate->deterministic) return test;
  return std::make_unique<DictionaryTest>(std::move(test));
}

}  // namespace rubato
