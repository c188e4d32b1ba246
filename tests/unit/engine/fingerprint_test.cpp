#include "plan/canonical/fingerprint.h"

#include <gtest/gtest.h>

#include <random>

#include "bound_plans.h"

namespace rubato {
namespace {

using Spellings = std::vector<std::string>;

PlanFingerprint fingerprint(const std::string& sql, HashDetail detail = HashDetail::kExact) {
  static Engine engine({.threads = 1});
  BoundPlans plans(engine);
  return fingerprintOf(*plans.normalized(sql), detail);
}

// The spellings of one group share a hash, which no other group has.
void expectGroups(const std::vector<Spellings>& groups, HashDetail detail = HashDetail::kExact) {
  std::map<PlanHash, std::string> seen;
  for (const Spellings& group : groups) {
    const PlanHash hash = fingerprint(group[0], detail).hash;
    const auto [first, isNew] = seen.emplace(hash, group[0]);
    EXPECT_TRUE(isNew) << first->second << "\n" << group[0];
    for (const std::string& sql : group)
      EXPECT_EQ(fingerprint(sql, detail).hash.toString(), hash.toString()) << sql;
  }
}

TEST(Fingerprint, IsTheSameInEveryRun) {
  EXPECT_EQ(fingerprint("SELECT name FROM nation WHERE regionkey = 1").hash.toString(),
            "3b42ce5473aec7588d4130f5de30363f");
}

TEST(Fingerprint, IgnoresAliasesAndTheOrderOfOperands) {
  expectGroups({
      {"SELECT name FROM nation WHERE nationkey > 3 AND regionkey IN (1, 4)",
       "select N.name AS x /* why */ from tpch.tiny.nation N where regionkey in (4, 1) and 3 < nationkey",
       "WITH t AS (SELECT * FROM nation WHERE nationkey > 3) SELECT name FROM t WHERE regionkey IN (1, 4)"},
      {"SELECT name FROM nation WHERE nationkey > 3 OR regionkey IN (1, 4)"},
      {"SELECT name FROM nation WHERE nationkey < 3 AND regionkey IN (1, 4)"},
      {"SELECT comment FROM nation WHERE nationkey > 3 AND regionkey IN (1, 4)"},
      {"SELECT name FROM tpch.sf1.nation WHERE nationkey > 3 AND regionkey IN (1, 4)"},
      {"SELECT nationkey + regionkey FROM nation", "SELECT regionkey + nationkey FROM nation"},
      {"SELECT nationkey - regionkey FROM nation"},
      {"SELECT regionkey - nationkey FROM nation"},
      {"SELECT name, comment FROM nation"},
      {"SELECT comment, name FROM nation"},
      {"SELECT count(*) FROM nation GROUP BY name, regionkey",
       "SELECT count(*) FROM nation GROUP BY regionkey, name"},
      {"SELECT count(*) FROM nation GROUP BY name"},
  });
}

TEST(Fingerprint, IgnoresTheOrderOfInnerJoins) {
  expectGroups({
      {"SELECT c.name FROM customer c, nation n, supplier s WHERE c.nationkey = n.nationkey AND n.nationkey "
       "= s.nationkey",
       "SELECT c.name FROM supplier s JOIN customer c ON s.nationkey = c.nationkey JOIN nation n ON "
       "n.nationkey = c.nationkey"},
      {"SELECT s.name FROM customer c, nation n, supplier s WHERE c.nationkey = n.nationkey AND n.nationkey "
       "= s.nationkey"},
      {"SELECT n.name FROM nation n LEFT JOIN region r ON n.nationkey = r.regionkey",
       "SELECT n.name FROM region r RIGHT JOIN nation n ON r.regionkey = n.nationkey"},
      {"SELECT n.name FROM region r LEFT JOIN nation n ON r.regionkey = n.nationkey"},
      {"SELECT n.name FROM region r JOIN nation n ON r.regionkey = n.nationkey"},
      {"SELECT n.name FROM region r JOIN nation n ON r.regionkey IS NOT DISTINCT FROM n.nationkey"},
  });
}

TEST(Fingerprint, TellsTheSidesOfASelfJoinApart) {
  expectGroups({
      {"SELECT a.name FROM nation a, nation b WHERE a.nationkey = b.regionkey",
       "SELECT a.name FROM nation b, nation a WHERE a.nationkey = b.regionkey"},
      {"SELECT b.name FROM nation a, nation b WHERE a.nationkey = b.regionkey"},
      {"SELECT a.name, b.comment FROM nation a, nation b WHERE a.regionkey = b.regionkey",
       "SELECT a.name, b.comment FROM nation b, nation a WHERE a.regionkey = b.regionkey"},
      {"SELECT a.name, a.comment FROM nation a, nation b WHERE a.regionkey = b.regionkey"},
      {"SELECT count(*) FROM nation a, nation b"},
      {"SELECT count(*) FROM nation a, nation b, nation c"},
  });
}

// Six tables in a ring look locally like two rings of three.
TEST(Fingerprint, FindsOneFormForAnyOrderOfASymmetricJoin) {
  std::seed_seq seed{7};
  std::mt19937 random(seed);
  const auto spellings = [&](const std::vector<int>& next) {
    Spellings all;
    std::vector<int> order = {0, 1, 2, 3, 4, 5};
    while (all.size() < 20) {
      std::ranges::shuffle(order, random);
      std::string from;
      std::string where = "true";
      for (const int i : order) {
        from += fmt::format("{}nation t{}", from.empty() ? "" : ", ", i);
        where += fmt::format(" AND t{}.nationkey = t{}.regionkey", i, next[i]);
      }
      all.push_back(fmt::format("SELECT count(*) FROM {} WHERE {}", from, where));
    }
    return all;
  };
  expectGroups({spellings({1, 2, 3, 4, 5, 0}), spellings({1, 2, 0, 4, 5, 3}), spellings({1, 0, 3, 4, 5, 2})});
}

TEST(Fingerprint, SeesEverythingThatChangesAnAnswer) {
  std::vector<Spellings> groups;
  for (const char* sql : {
           "SELECT 1",
           "SELECT BIGINT '1'",
           "SELECT 1.0",
           "SELECT 0e0",
           "SELECT -0e0",
           "SELECT '1'",
           "SELECT NULL",
           "VALUES 1, 1",
           "VALUES (1, 2), (3, 4)",
           "VALUES (1, 4), (3, 2)",
           "SELECT TIMESTAMP '2024-01-01 00:00 UTC'",
           "SELECT TIMESTAMP '2024-01-01 01:00 Europe/Paris'",
           "SELECT name FROM region",
           "SELECT DISTINCT name FROM region",
           "SELECT name FROM region LIMIT 1",
           "SELECT name FROM region LIMIT 2",
           "SELECT name FROM region OFFSET 2",
           "SELECT name FROM region ORDER BY 1",
           "SELECT name FROM region ORDER BY 1 DESC",
           "SELECT name FROM region ORDER BY 1 NULLS FIRST",
           "SELECT name FROM region UNION ALL SELECT name FROM region",
           "SELECT CAST(name AS bigint) FROM region",
           "SELECT TRY_CAST(name AS bigint) FROM region",
           "SELECT count(name) FROM region",
           "SELECT count(DISTINCT name) FROM region",
           "SELECT count(name) FILTER (WHERE regionkey > 1) FROM region",
           "SELECT array_agg(name ORDER BY regionkey) FROM region",
           "SELECT array_agg(name ORDER BY regionkey DESC) FROM region",
           "SELECT reduce_agg(regionkey, 1, (a, b) -> a + b, (a, b) -> a + b) FROM region",
           "SELECT reduce_agg(regionkey, 1, (a, b) -> a * b, (a, b) -> a * b) FROM region",
           "SELECT transform(ARRAY[regionkey], x -> x + 1) FROM region",
           "SELECT transform(ARRAY[regionkey], x -> x + 2) FROM region",
           "SELECT sum(regionkey) OVER (ORDER BY name) FROM region",
           "SELECT sum(regionkey) OVER (PARTITION BY name) FROM region",
           "SELECT sum(regionkey) OVER (ORDER BY name ROWS 1 PRECEDING) FROM region",
           "SELECT sum(regionkey) OVER (ORDER BY name ROWS 2 PRECEDING) FROM region",
           "SELECT name FROM region GROUP BY ROLLUP (name, comment)",
           "SELECT name FROM region GROUP BY CUBE (name, comment)",
           "SELECT name FROM region WHERE regionkey IN (SELECT nationkey FROM nation)",
           "SELECT name FROM region WHERE regionkey NOT IN (SELECT nationkey FROM nation)",
           "SELECT name FROM region WHERE NOT EXISTS (SELECT 1 FROM nation WHERE name < region.name)",
           "SELECT x FROM UNNEST(ARRAY[1], ARRAY[2]) t(x, y)",
           "SELECT y FROM UNNEST(ARRAY[1], ARRAY[2]) t(x, y)",
           "SELECT rand(), rand() FROM region",
           "SELECT x, x FROM (SELECT rand() x FROM region)",
           "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT n FROM t",
           "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 4) SELECT n FROM t",
       }) {
    groups.push_back({sql});
  }
  expectGroups(groups);
}

TEST(Fingerprint, SaysWhetherAPlanIsDeterministic) {
  EXPECT_TRUE(fingerprint("SELECT sum(regionkey) FROM region").deterministic);
  EXPECT_FALSE(fingerprint("SELECT sum(rand()) FROM region").deterministic);
  EXPECT_FALSE(fingerprint("SELECT name FROM region WHERE rand() < 0.5").deterministic);
}

TEST(Fingerprint, OfTheShapeIgnoresLiterals) {
  expectGroups({{"SELECT name FROM nation WHERE regionkey IN (1, 3) AND name <> 'A' LIMIT 1",
                 "SELECT name FROM nation WHERE name <> 'Longer' AND regionkey IN (2, 4, 8, 16) LIMIT 10",
                 "SELECT name FROM nation WHERE regionkey IN (7) AND name <> 'B' LIMIT 2"},
                {"SELECT name FROM nation WHERE nationkey IN (1, 3) AND name <> 'A' LIMIT 1"},
                {"SELECT name FROM nation WHERE regionkey > 1 AND name <> 'A' LIMIT 1"}},
               HashDetail::kShape);
}

}  // namespace
}  // namespace rubato
