#include "expr/conjunct_filter.h"

#include <gtest/gtest.h>

#include <numeric>

#include "expr/filter_step.h"
#include "expr/key_set.h"
#include "expr/row_bits.h"
#include "random_expr.h"

namespace rubato {
namespace {

// Nothing if a row that no conjunct drops fails.
std::optional<std::vector<uint32_t>> filterPlainly(std::span<const ExprPtr> conjuncts,
                                                   const std::vector<Row>& rows) {
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    bool failed = false;
    bool dropped = false;
    for (const ExprPtr& conjunct : conjuncts) {
      const std::optional<Value> value = evaluatePlainly(*conjunct, rows[row]);
      failed |= !value;
      dropped |= value && !isTrue(value);
    }
    if (failed && !dropped) return std::nullopt;
    if (!dropped) kept.push_back(row);
  }
  return kept;
}

void expectPlainRows(RandomExprs& random, std::span<const ExprPtr> conjuncts) {
  const std::vector<size_t> outputs = {2, random.below(10), random.below(10)};
  ConjunctFilter filter(conjuncts, RandomExprs::layout(), outputs);
  SCOPED_TRACE(describe(*makeAnd({conjuncts.begin(), conjuncts.end()})));
  for (int batches = 0; batches < 4; ++batches) {
    std::vector<Row> rows;
    const Batch batch = random.batch(random.below(150), rows);
    const auto expected = filterPlainly(conjuncts, rows);
    if (!expected) {
      ASSERT_THROW(filter.apply(batch), Error);
    } else if (batches % 2) {
      const Rows selected = filter.select(batch);
      ASSERT_EQ(std::vector(selected.begin(), selected.end()), *expected);
    } else {
      const Batch kept = filter.apply(batch);
      ASSERT_EQ(kept.rows(), expected->size());
      for (uint32_t row = 0; row < kept.rows(); ++row) {
        for (size_t i = 0; i < outputs.size(); ++i) {
          ASSERT_TRUE(kept.column(i)->valueAt(row) == rows[(*expected)[row]][outputs[i]]);
        }
      }
    }
  }
}

TEST(ConjunctFilter, AgreesWithPlainEvaluationOnRowsAndErrors) {
  RandomExprs random(5);
  forEachTarget([&] {
    for (int round = 0; round < 100 && !HasFailure(); ++round) {
      std::vector<ExprPtr> conjuncts(1 + random.below(3));
      for (ExprPtr& conjunct : conjuncts) {
        conjunct = random.below(2) ? random.expression(Type::boolean(), 2)
                                   : random.predicateOn(RandomExprs::layout()[random.below(10)], 2);
      }
      expectPlainRows(random, conjuncts);
    }
  });
}

TEST(RowBits, CodesAreLookedUpInTablesOfEverySize) {
  RandomExprs random(6);
  forEachTarget([&] {
    for (const uint32_t entries : {1, 64, 128, 129, 257, 512, 513, 2500, 4096, 4097, 100'000}) {
      PodVector<uint64_t> table(wordsFor(entries));
      for (uint64_t& word : table) word = uint64_t{random.below(~0U)} << 32 | random.below(~0U);
      const uint32_t count = 1 + random.below(2000);
      PodVector<uint32_t> codes(count + 32, ~0U);
      std::vector<uint32_t> expected;
      for (uint32_t row = 0; row < count; ++row) {
        codes[row] = row == 0 ? entries - 1 : random.below(entries);
        if (table[codes[row] / 64] >> (codes[row] % 64) & 1) expected.push_back(row);
      }
      PodVector<uint64_t> bits(wordsFor(count));
      PodVector<uint32_t> rows(count);
      testCodes(codes.data(), count, table.data(), entries, bits.data());
      const uint32_t found = bitsToRows(bits.data(), count, rows.data());
      EXPECT_EQ(std::vector(rows.begin(), rows.begin() + found), expected) << entries;
    }
  });
}

// The batches, out of 200, to which a runtime filter that keeps that many rows of each is applied.
int batchesFiltered(uint32_t keptRows) {
  const Column column{0, Type::bigint()};
  const auto numbers = [&](uint32_t count) -> VectorPtr {
    const MutableVectorPtr vector = Vector::flat(column.type, count);
    std::iota(vector->mutableValues<int64_t>(), vector->mutableValues<int64_t>() + count, 0);
    return vector;
  };
  const auto keys = std::make_shared<KeySet>(column.type, std::vector{numbers(keptRows)});
  ConjunctFilter filter(std::vector{makeInKeySet(makeColumn(column), keys)}, {&column, 1}, {});
  const Batch batch({numbers(kBatchRows)}, kBatchRows);
  int filtered = 0;
  for (int i = 0; i < 200; ++i) filtered += filter.apply(batch).rows() == keptRows;
  return filtered;
}

TEST(ConjunctFilter, ARuntimeFilterRestsOnlyIfItDropsLittle) {
  EXPECT_EQ(batchesFiltered(kBatchRows / 2), 200);
  EXPECT_LT(batchesFiltered(kBatchRows - 10), 30);
}

TEST(StepRecord, RanksByTimeForEachDroppedRow) {
  StepRecord slowButSelective;
  StepRecord quickButLax;
  slowButSelective.add(1000, 1000, 10, 2000);
  quickButLax.add(1000, 1000, 900, 500);
  EXPECT_LT(slowButSelective.nanosPerDroppedRow(), quickButLax.nanosPerDroppedRow());
  EXPECT_LT(StepRecord().nanosPerDroppedRow(), slowButSelective.nanosPerDroppedRow());
}

TEST(StepRecord, AStepWithAFixedCostIsTriedUpFrontAndStaysOnlyIfItIsCheapThere) {
  StepRecord first;
  StepRecord second;
  first.add(1000, 1000, 2, 10'000);
  second.add(1000, 2, 1, 1000);
  EXPECT_LT(second.nanosPerDroppedRow(), first.nanosPerDroppedRow());
  second.add(1000, 1000, 500, 500'000);
  for (int batch = 0; batch < 500; ++batch) second.add(1000, 2, 1, 1000);
  EXPECT_GT(second.nanosPerDroppedRow(), first.nanosPerDroppedRow());
}

}  // namespace
}  // namespace rubato
