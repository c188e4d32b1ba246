#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <map>

#include "function/functions.h"
#include "random_table.h"

namespace rubato {
namespace {

// Groups by all columns but the last, and takes count(*) and the last one's count, sum and max.
void checkGrouping(std::vector<ColumnRecipe> recipes, uint32_t rows, uint64_t seed) {
  std::mt19937_64 random(seed);
  PlanIds ids;
  const size_t keys = recipes.size();
  recipes.push_back({Shape::kSparse, 100, seed % 2 == 0});
  const RandomTable table = makeTable(recipes, rows, random, ids);

  Aggregate aggregate{.keys = {&table.column(0), &table.column(keys)}};
  aggregate.calls.push_back({ids.newColumn("rows", Type::bigint()), resolveAggregate("count", {})});
  for (const char* name : {"count", "sum", "max"}) {
    aggregate.calls.push_back({ids.newColumn(name, Type::bigint()),
                               resolveAggregate(name, std::span(&table.column(keys).type, 1)),
                               {makeColumn(table.column(keys))}});
  }

  struct Totals {
    int64_t rows = 0;
    int64_t values = 0;
    int64_t sum = 0;
    int64_t max = INT64_MIN;
  };
  std::map<Row, Totals, RowLess> groups;
  if (keys == 0) groups[{}] = {};
  for (const Row& row : table.rows) {
    Totals& totals = groups[Row(row.begin(), row.end() - 1)];
    ++totals.rows;
    if (row.back().isNull()) continue;
    ++totals.values;
    totals.sum += row.back().asInt64();
    totals.max = std::max(totals.max, row.back().asInt64());
  }
  std::vector<Row> expected;
  for (const auto& [key, totals] : groups) {
    const auto orNull = [&](int64_t value) { return totals.values > 0 ? Value::bigint(value) : Value(); };
    expected.push_back(key);
    expected.back().insert(expected.back().end(), {Value::bigint(totals.rows), Value::bigint(totals.values),
                                                   orNull(totals.sum), orNull(totals.max)});
  }
  EXPECT_TRUE(sameRows(run(makePlan(aggregate, {table.plan})), expected)) << "seed " << seed;
}

TEST(Aggregation, FewGroupsOnEveryInstructionSet) {
  uint64_t seed = 0;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const uint32_t rows : {0, 1, 1003, 5000}) {
      checkGrouping({}, rows, ++seed);
      checkGrouping({{Shape::kText, 3, false, true}, {Shape::kDense, 2}}, rows, ++seed);
      checkGrouping({{Shape::kDense, 7, true}}, rows, ++seed);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Aggregation, ManyGroupsOfEveryShape) {
  uint64_t seed = 100;
  for (const Shape shape : kShapes) {
    checkGrouping({{shape, 3000, true}}, 20'000, ++seed);
    checkGrouping({{shape, 300, false, true}, {Shape::kDense, 9, true}}, 9000, ++seed);
  }
}

TEST(Aggregation, PartitionsWhatDoesNotFoldCheaply) {
  checkGrouping({{Shape::kText, 60'000, true}}, 70'000, 200);
  checkGrouping({{Shape::kAscending, 45'000}}, 70'000, 201);
  checkGrouping({{Shape::kCycling, 9000}}, 70'000, 202);
}

}  // namespace
}  // namespace rubato
