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
  const ColumnRecipe keyRecipe{shape == Shape::kAscending ? Shape::kDense : shape, 6000, true, seed % 2 == 0};
  const ColumnRecipe probeRecipe{shape, 7000, true};
  const RandomTable keys = makeTable({&keyRecipe, 1}, keyCount, random, ids);
  const RandomTable probes = makeTable({&probeRecipe, 1}, 3001, random, ids);
  const KeySet set(keys.column(0).type, {&onlyColumn(keys), 1});
  const std::set<Row, RowLess> members(keys.rows.begin(), keys.rows.end());

  PodVector<uint64_t> bits(probes.rows.size() / 64 + 1);
  set.test(*onlyColumn(probes), bits.data());
  size_t strays = 0;
  for (uint32_t row = 0; row < probes.rows.size(); ++row) {
    const bool member = !probes.rows[row][0].isNull() && members.contains(probes.rows[row]);
    const bool selected = bits[row / 64] >> (row % 64) & 1;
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
      for (const uint32_t keys : {0, 1, 2000}) checkKeySet(shape, keys, ++seed);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace rubato
