#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "random_table.h"

namespace rubato {
namespace {

using enum JoinKind;

// Both tables are their keys and then a payload, which the condition compares.
struct JoinCase {
  RandomTable left;
  RandomTable right;
  Join join;

  bool canMatch(const Row& row) const {
    for (size_t i = 0; i < join.keys.size(); ++i) {
      const bool nan = row[i].type().isFloating() && std::isnan(row[i].asDouble());
      if (!join.keys[i].nullsEqual && (row[i].isNull() || nan)) return false;
    }
    return true;
  }

  bool passes(const Row& a, const Row& b) const {
    return !join.condition || (!a.back().isNull() && a.back().compare(b.back()) < 0);
  }
};

Row concatenated(Row a, const Row& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Row> expectedRows(const JoinCase& test) {
  const JoinKind kind = test.join.kind;
  const auto keyOf = [](const Row& row) { return Row(row.begin(), row.end() - 1); };
  std::map<Row, std::vector<size_t>, RowLess> byKey;
  for (size_t i = 0; i < test.right.rows.size(); ++i) byKey[keyOf(test.right.rows[i])].push_back(i);
  const Row nulls(test.join.keys.size() + 1);
  std::vector<bool> rightMatched(test.right.rows.size());
  std::vector<Row> rows;
  for (const Row& left : test.left.rows) {
    bool matched = false;
    for (const size_t i : byKey[keyOf(left)]) {
      if (!test.canMatch(left) || !test.passes(left, test.right.rows[i])) continue;
      matched = rightMatched[i] = true;
      if (kind <= kFull) rows.push_back(concatenated(left, test.right.rows[i]));
    }
    if (!matched && (kind == kLeft || kind == kFull)) rows.push_back(concatenated(left, nulls));
    if (kind == (matched ? kSemi : kAnti)) rows.push_back(left);
    if (kind == kMark) rows.push_back(concatenated(left, {Value::boolean(matched)}));
  }
  for (size_t i = 0; i < test.right.rows.size(); ++i) {
    const Row& right = test.right.rows[i];
    if (!rightMatched[i] && (kind == kRight || kind == kFull)) rows.push_back(concatenated(nulls, right));
    if (kind == (rightMatched[i] ? kRightSemi : kRightAnti)) rows.push_back(right);
  }
  return rows;
}

JoinCase randomCase(JoinKind kind, Shape shape, std::mt19937_64& random, PlanIds& ids) {
  const bool large = random() % 8 == 0;
  const size_t keys = large ? 1 + random() % 2 : random() % 3;
  const uint32_t rightRows = large ? 5000 : random() % 60;
  const uint32_t distinct = large ? 5000 : 1 + random() % 60;
  const auto table = [&](uint32_t rows, uint32_t firstDistinct) {
    std::vector<ColumnRecipe> recipes;
    recipes.reserve(keys + 1);
    for (size_t i = 0; i < keys; ++i) {
      recipes.push_back(
          {i == 0 ? shape : Shape::kDense, i == 0 ? firstDistinct : 3, random() % 2 == 0, random() % 2 == 0});
    }
    recipes.push_back({Shape::kDense, 5});
    return makeTable(recipes, rows, random, ids);
  };
  JoinCase test{table(large ? 5000 : random() % 100, distinct + 5), table(rightRows, distinct)};
  test.join = {.kind = kind, .mark = ids.newColumn("mark", Type::boolean())};
  for (size_t i = 0; i < keys; ++i) {
    test.join.keys.push_back({test.left.column(i), test.right.column(i), !large && random() % 4 == 0});
  }
  if (random() % 2 == 0) {
    test.join.condition = makeCompare(Comparison::kLess, makeColumn(test.left.column(keys)),
                                      makeColumn(test.right.column(keys)));
  }
  return test;
}

TEST(Join, AgreesWithNestedLoops) {
  uint64_t seed = 0;
  for (const JoinKind kind : {kInner, kLeft, kRight, kFull, kSemi, kAnti, kRightSemi, kRightAnti, kMark}) {
    for (const Shape shape : kShapes) {
      for (int round = 0; round < 3; ++round) {
        std::mt19937_64 random(++seed);
        PlanIds ids;
        const JoinCase test = randomCase(kind, shape, random, ids);
        const PlanPtr plan = makePlan(test.join, {test.left.plan, test.right.plan});
        EXPECT_TRUE(sameRows(run(plan), expectedRows(test))) << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace rubato
