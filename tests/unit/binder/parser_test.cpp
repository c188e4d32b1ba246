#include "sql/parser.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "repeated.h"
#include "sql/limits.h"

namespace rubato {
namespace {

std::string messageOf(const std::string& sql) {
  try {
    parseStatement(sql);
    return "";
  } catch (const Error& error) {
    return error.message();
  }
}

ast::QueryPtr parseQuery(const std::string& sql) { return std::get<ast::QueryPtr>(parseStatement(sql).node); }

TEST(SplitStatements, IgnoresSemicolonsInStringsNamesAndComments) {
  const Script script = splitStatements("SELECT ';' ;; /* ; */ SELECT \";\" -- ;\n;\n-- done");
  EXPECT_EQ(script.statements, (std::vector<std::string_view>{"SELECT ';'", "SELECT \";\""}));
  EXPECT_EQ(script.unfinished, "");
}

TEST(SplitStatements, KeepsWhatIsUnfinished) {
  EXPECT_EQ(splitStatements("SELECT 1; SELECT -- why\n").unfinished, "SELECT -- why\n");
  EXPECT_EQ(splitStatements("SELECT 'a;\n").unfinished, "SELECT 'a;\n");
  EXPECT_EQ(splitStatements("SELECT 1; /* a;").unfinished, "/* a;");
}

TEST(SplitStatements, KeepsTheBlocksOfRoutinesWhole) {
  const std::string routine =
      "CREATE FUNCTION f() RETURNS bigint BEGIN IF a THEN RETURN if(b, CASE WHEN c THEN 1 END); END IF; "
      "CASE WHEN d THEN RETURN 2; END CASE; END";
  const std::string text = routine + "; SELECT begin; SELECT 1;";
  EXPECT_EQ(splitStatements(text).statements,
            (std::vector<std::string_view>{routine, "SELECT begin", "SELECT 1"}));
}

TEST(Parser, KeepsTheTextOfAView) {
  EXPECT_EQ(std::get<ast::CreateView>(parseStatement("CREATE VIEW v AS /* a */ select  1 -- b").node).sql,
            "select  1");
}

TEST(Parser, RefusesEveryKindOfDeepNesting) {
  struct Shape {
    std::string_view start, before, middle, after;
  };
  for (const Shape& shape : std::initializer_list<Shape>{
           {"SELECT ", "(", "1", ")"},
           {"SELECT ", "NOT ", "a", ""},
           {"SELECT ", "- ", "a", ""},
           {"SELECT ", "", "1", " + 1"},
           {"SELECT ", "", "a", "[1]"},
           {"SELECT ", "f(", "1", ")"},
           {"SELECT ", "x -> ", "1", ""},
           {"SELECT ", "json_array(", "1", ")"},
           {"SELECT * FROM ", "TABLE(f(TABLE(SELECT * FROM ", "t", ")))"},
           {"CREATE FUNCTION f() RETURNS bigint ", "LOOP ", "RETURN 1", "; END LOOP"},
           {"SELECT ", "(SELECT ", "1", ")"},
           {"", "(", "SELECT 1", ")"},
           {"", "EXPLAIN ", "SELECT 1", ""},
           {"", "WITH t AS (", "TABLE t", ") TABLE t"},
           {"", "", "TABLE t", " UNION TABLE t EXCEPT TABLE t"},
           {"SELECT * FROM ", "(", "t", ")"},
           {"SELECT * FROM ", "", "t", ", t"},
           {"SELECT * FROM ", "t JOIN ", "t", " ON a"}}) {
    const auto nested = [&](int levels) {
      return std::string(shape.start) + repeated(shape.before, levels) + std::string(shape.middle) +
             repeated(shape.after, levels);
    };
    EXPECT_EQ(messageOf(nested(kMaxNesting / 10)), "") << nested(2);
    EXPECT_EQ(messageOf(nested(kMaxNesting * 20)), "statement is nested more than 1000 levels deep")
        << nested(2);
  }
}

// Each chain is short, but each is the first operand of the next.
TEST(Parser, AddsUpChainsAcrossParentheses) {
  const std::string chain = repeated(" + 1", 100) + ")";
  EXPECT_NE(messageOf("SELECT " + repeated("(", 20) + "1" + repeated(chain, 20)), "");
  EXPECT_EQ(messageOf("SELECT 1" + repeated(", (1" + chain, 20)), "");
}

TEST(Parser, RefusesOverlongText) {
  std::string sql = "SELECT 1";
  sql.resize(kMaxStatementBytes, ' ');
  EXPECT_EQ(messageOf(sql), "");
  EXPECT_EQ(messageOf(sql + " "), "Query text length (8388609) exceeds the maximum length (8388608)");
}

TEST(Parser, KeepsLongListsFlat) {
  constexpr int kCount = 20'000;
  const ast::QueryPtr unions = parseQuery("SELECT 1" + repeated(" UNION ALL SELECT 1", kCount));
  EXPECT_EQ(std::get<ast::SetOperation>(unions->body).operands.size(), kCount + 1);
  const ast::QueryPtr terms = parseQuery("SELECT 1 WHERE a" + repeated(" OR a = 1 AND b", kCount));
  EXPECT_EQ(std::get<ast::Select>(terms->body).where->arguments.size(), kCount + 1);
}

TEST(Parser, CountsParametersOutsidePrepare) {
  EXPECT_EQ(parseStatement("SELECT ?, '?' LIMIT ?").parameterCount, 2);
  const ast::Statement prepare = parseStatement("PREPARE p FROM SELECT ?");
  EXPECT_EQ(prepare.parameterCount, 0);
  EXPECT_EQ(std::get<ast::Prepare>(prepare.node).sql, "SELECT ?");
}

TEST(Parser, PlacesAnErrorInEveryDamagedStatement) {
  const std::string original =
      "WITH t(a) AS (VALUES (1, U&'\\00e9')) SELECT sum(a) FILTER (WHERE a IN (1, 2e0)) OVER (ROWS 1 "
      "PRECEDING),\n"
      "CASE WHEN \"a\" LIKE 'x' THEN CAST(X'0a' AS row(b decimal(3, 1))) END, trim(BOTH FROM (x, y) -> "
      "a[1].b)\n"
      "FROM t LEFT JOIN (TABLE u) v USING (a) /* c */ GROUP BY CUBE (a) ORDER BY INTERVAL '1' DAY LIMIT 0x1";
  ASSERT_EQ(messageOf(original), "");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 5000; ++round) {
    std::string sql = original;
    sql.replace(random() % sql.size(), random() % 12, original.substr(random() % sql.size(), random() % 12));
    try {
      parseStatement(sql);
    } catch (const Error& error) {
      ASSERT_TRUE(error.code() == ErrorCode::kSyntaxError || error.code() == ErrorCode::kNotSupported) << sql;
      ASSERT_TRUE(error.position().known()) << sql;
    }
  }
}

}  // namespace
}  // namespace rubato
