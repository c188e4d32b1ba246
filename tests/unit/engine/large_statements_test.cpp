// Statements of the sizes that docs/sql.md promises, from text to answer.
#include <gtest/gtest.h>

#include "first_column.h"

namespace rubato {
namespace {

// The pattern with each of 0, 1, ... for its {0}.
std::string numbered(int count, std::string_view pattern, std::string_view separator) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text.append(i > 0 ? separator : "").append(fmt::format(fmt::runtime(pattern), i));
  return text;
}

std::string answer(const std::string& sql) {
  Engine engine({.threads = 1});
  return firstColumnOf(engine, sql);
}

const std::string kCountNations = "SELECT count(*) FROM tpch.tiny.nation WHERE ";

TEST(LargeStatements, OneMegabyteOfValues) {
  const std::string sql =
      "SELECT sum(a) FROM (VALUES " + numbered(50'000, "({0}, 'row {0}')", ", ") + ") t(a, b)";
  ASSERT_GT(sql.size(), 1 << 20);
  EXPECT_EQ(answer(sql), "1249975000");
}

TEST(LargeStatements, InLists) {
  EXPECT_EQ(answer(kCountNations + "nationkey IN (" + numbered(100'000, "{0}0", ", ") + ")"), "3");
  EXPECT_EQ(answer(kCountNations + "name NOT IN ('PERU', " + numbered(100'000, "'n{0}'", ", ") + ")"), "24");
}

TEST(LargeStatements, Unions) {
  EXPECT_EQ(answer("SELECT sum(a) FROM (" + numbered(1000, "SELECT {0} a", " UNION ") + ")"), "499500");
  EXPECT_EQ(
      answer("SELECT count(*) FROM (" +
             numbered(1000, "SELECT name FROM tpch.tiny.nation WHERE nationkey = {0}", " UNION ALL ") + ")"),
      "25");
}

TEST(LargeStatements, OrTerms) {
  EXPECT_EQ(answer(kCountNations + numbered(5000, "nationkey = {0}0", " OR ")), "3");
  EXPECT_EQ(answer(kCountNations + numbered(5000, "(nationkey = {0} AND regionkey + 1 > {0})", " OR ")), "3");
}

}  // namespace
}  // namespace rubato
