#include "expr/key_set.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <set>

#include "plan/stage_result.h"
#include "random_table.h"

namespace rubato {
namespace {

const VectorPtr& onlyColumn(const RandomTable& table) {
  return table.plan->as<Materialized>()->result->data().column(0);
}

void checkKeySet(Shape shape, uint32_t keyCount, uint64_t seed) {
  std::mt19937_64 random(seed);
  PlanIds ids;
  const ColumnRecipe keyRecipe{shape == Shape::kAscending ? Shape::kDense : shape, 600, true, seed % 2 == 0};
  const ColumnRecipe probeRecipe{shape, 900, true};
  const RandomTable keys = makeTable({&keyRecipe, 1}, keyCount, random, ids);
  const RandomTable probes = makeTable({&probeRecipe, 1}, 1001, random, ids);
  const KeySet set(keys.column(0).type, {&onlyColumn(keys), 1});
  const std::set<Row, RowLess> members(keys.rows.begin(), keys.rows.end());

  PodVector<uint32_t> rows(probes.rows.size());
  const Rows kept = rows.first(set.select(*onlyColumn(probes), rows.data()));
  size_t strays = 0;
  for (uint32_t row = 0; row < probes.rows.size(); ++row) {
    const bool member = !probes.rows[row][0].isNull() && members.contains(probes.rows[row]);
    const bool selected = std::ranges::binary_search(kept, row);
    EXPECT_TRUE(selected || !member) << "seed " << seed << ", row " << row;
    strays += selected && !member;
  }
  EXPECT_LE(strays, set.exact() ? 0 : probes.rows.size() / 20) << "seed " << seed;
}

TEST(KeySet, KeepsEveryMemberAndFewOthers) {
  uint64_t seed = 0;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Shape shape : kShapes) {
      for (const uint32_t keys : {0, 1, 300}) checkKeySet(shape, keys, ++seed);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace rubato
