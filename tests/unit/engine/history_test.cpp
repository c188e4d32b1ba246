#include <gtest/gtest.h>

#include "bound_plans.h"
#include "first_column.h"
#include "learn/history_rows.h"
#include "learn/statement_history.h"
#include "optimizer/plan_tools.h"
#include "state/format.h"

namespace rubato {
namespace {

constexpr double kGuess = 0.5;

state::Database emptyDatabase() { return {":memory:", {}}; }

void takeApart(const PlanPtr& plan, std::vector<JoinedRelation>& relations, Exprs& conjuncts) {
  if (plan->as<Project>() && plan->input()->as<Join>()) return takeApart(plan->input(), relations, conjuncts);
  const auto* join = plan->as<Join>();
  if (!join) return relations.push_back({plan});
  takeApart(plan->input(0), relations, conjuncts);
  if (join->kind != JoinKind::kInner) return relations.push_back({plan->input(1), join});
  takeApart(plan->input(1), relations, conjuncts);
  append(conjuncts, conjunctsOf(*join));
}

// What history says of some of the relations that a query joins.
double rowsOfSubset(Engine& engine, const std::string& sql, uint64_t subset) {
  BoundPlans plans(engine);
  const PlanPtr plan = plans.normalized(sql);
  std::vector<JoinedRelation> relations;
  Exprs conjuncts;
  takeApart(plan, relations, conjuncts);
  const std::unique_ptr<JoinHistory> joins = plans.context.history()->joins(relations, conjuncts);
  return joins ? joins->rows(subset, kGuess) : kGuess;
}

TEST(History, KnowsASubsetOfJoinedRelationsFromAnotherQuery) {
  Engine engine({.threads = 1});
  const std::string three =
      "SELECT c.name FROM customer c JOIN nation n ON c.nationkey = n.nationkey "
      "JOIN supplier s ON s.nationkey = n.nationkey WHERE c.custkey < 10 AND s.suppkey > c.custkey";
  EXPECT_EQ(rowsOfSubset(engine, three, 0b101), kGuess);
  const std::string count =
      firstColumnOf(engine,
                    "SELECT count(s.name || c.name) FROM tpch.tiny.supplier s, tpch.tiny.customer c "
                    "WHERE s.nationkey = c.nationkey AND c.custkey < 10 AND c.custkey < s.suppkey");
  EXPECT_EQ(rowsOfSubset(engine, three, 0b101), std::stod(count));
  EXPECT_EQ(rowsOfSubset(engine, three, 0b011), kGuess);
  EXPECT_EQ(rowsOfSubset(engine, three, 0b111), kGuess);
}

TEST(History, KnowsASubsetWithAnOuterJoin) {
  Engine engine({.threads = 1});
  const std::string sql =
      "SELECT n.name || s.name FROM tpch.tiny.nation n "
      "LEFT JOIN tpch.tiny.supplier s ON s.nationkey = n.nationkey AND s.suppkey > 2 * n.regionkey";
  const std::string count = firstColumnOf(engine, "SELECT count(coalesce(x, '')) FROM (" + sql + ") t(x)");
  EXPECT_EQ(rowsOfSubset(engine, sql, 0b11), std::stod(count));
}

TEST(History, ABoundReplacesOnlyASmallerCount) {
  TableHistory table(1);
  table.update(7, {.rows = 100});
  EXPECT_FALSE(table.update(7, {.rows = 40, .exact = false}));
  EXPECT_EQ(table.find(7)->correct(500), 100);
  EXPECT_TRUE(table.update(7, {.rows = 200, .exact = false}));
  EXPECT_EQ(table.find(7)->correct(10), 200);
  EXPECT_EQ(table.find(7)->correct(500), 500);
}

TEST(History, DropsTheOldestBeyondItsBounds) {
  constexpr int64_t kCount = TableHistory::kMaxEntries + 10;
  TableHistory table(1);
  TableHistory::Entries entries;
  for (int64_t i = 0; i < kCount; ++i) table.update(i, entries[i] = {.rows = 1, .seen = i});
  EXPECT_LE(table.size(), TableHistory::kMaxEntries);
  EXPECT_FALSE(table.find(0));
  EXPECT_TRUE(table.find(kCount - 1));

  state::Database database = emptyDatabase();
  state::migrate(database, state::formatSteps());
  writeHistory(database, {{1, entries}});
  EXPECT_EQ(database.integer("SELECT count(*) FROM history"), TableHistory::kMaxEntries);
  EXPECT_EQ(database.integer("SELECT min(seen) FROM history"), 10);
  writeHistory(database, {{2, {{5, {.rows = 3, .seen = kCount}}}}}, TableHistory::kMaxEntries);
  EXPECT_TRUE(readHistory(database, 1).empty());
  EXPECT_EQ(readHistory(database, 2).at(5).rows, 3);
}

constexpr const char* kSteps[] = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)",
                                  "ALTER TABLE t RENAME a TO b", "DELETE FROM t; this is no SQL"};

TEST(StateFormat, MigratesStepByStepAndKeepsTheData) {
  state::Database database = emptyDatabase();
  state::migrate(database, std::span(kSteps).first(1));
  state::migrate(database, std::span(kSteps).first(2));
  state::migrate(database, std::span(kSteps).first(2));
  EXPECT_EQ(database.integer("SELECT sum(b) FROM t"), 7);
  EXPECT_EQ(database.integer("PRAGMA user_version"), 2);
  EXPECT_THROW(state::migrate(database, std::span(kSteps).first(1)), state::DatabaseError);
}

TEST(StateFormat, AFailedMigrationChangesNothing) {
  state::Database database = emptyDatabase();
  state::migrate(database, std::span(kSteps).first(1));
  EXPECT_THROW(state::migrate(database, kSteps), state::DatabaseError);
  EXPECT_EQ(database.integer("SELECT sum(a) FROM t"), 7);
  EXPECT_EQ(database.integer("PRAGMA user_version"), 1);
}

}  // namespace
}  // namespace rubato
