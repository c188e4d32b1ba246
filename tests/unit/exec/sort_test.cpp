#include <gtest/gtest.h>

#include "random_table.h"

namespace rubato {
namespace {

void checkSort(Shape shape, uint32_t rows, std::optional<int64_t> limit, uint64_t seed) {
  std::mt19937_64 random(seed);
  PlanIds ids;
  const ColumnRecipe recipes[] = {{shape, 1 + static_cast<uint32_t>(random() % 500), true, random() % 2 == 0},
                                  {kShapes[random() % std::size(kShapes)], 40, true}};
  RandomTable table = makeTable(recipes, rows, random, ids);
  Sort sort{.limit = limit};
  for (const Column& column : table.plan->outputs())
    sort.keys.push_back({column, random() % 2 == 0, random() % 2 == 0});
  const auto before = [&](const Row& a, const Row& b) {
    for (size_t i = 0; i < a.size(); ++i) {
      const bool reversed =
          a[i].isNull() || b[i].isNull() ? sort.keys[i].nullsFirst : sort.keys[i].descending;
      if (const int order = a[i].compare(b[i])) return (order < 0) != reversed;
    }
    return false;
  };
  std::ranges::sort(table.rows, before);
  table.rows.resize(std::min<int64_t>(rows, limit.value_or(rows)));
  const auto tied = [&](const Row& a, const Row& b) { return !before(a, b) && !before(b, a); };
  EXPECT_TRUE(std::ranges::equal(run(makePlan(sort, {table.plan})), table.rows, tied)) << "seed " << seed;
}

TEST(Sort, AgreesWithComparingValues) {
  uint64_t seed = 0;
  for (const Shape shape : kShapes) {
    for (const uint32_t rows : {0, 1, 50, 700}) checkSort(shape, rows, std::nullopt, ++seed);
    ++seed;
    checkSort(shape, 8000, seed * 7, seed);
  }
  checkSort(Shape::kText, 40'000, std::nullopt, ++seed);
  checkSort(Shape::kLongDecimal, 20'000, std::nullopt, ++seed);
}

}  // namespace
}  // namespace rubato
