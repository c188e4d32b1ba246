#include "sql/printer.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "sql/json_syntax.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql_runner/test_file.h"

// Binding all of a struct's fields at once means that a new field cannot be left out of the comparison.
#pragma clang diagnostic ignored "-Wc++26-extensions"

namespace rubato {
namespace {

// Every field of a tree but its positions, as text.
template <typename Node>
void dump(const Node& node, std::string& out) {
  out += '(';
  if constexpr (std::is_same_v<Node, SourcePosition>) {
  } else if constexpr (std::is_same_v<Node, std::string>) {
    out += std::to_string(node.size()) + ':' + node;
  } else if constexpr (std::is_integral_v<Node> || std::is_enum_v<Node>) {
    out += std::to_string(static_cast<int64_t>(node));
  } else if constexpr (requires { *node; }) {
    if (node) dump(*node, out);
  } else if constexpr (requires { node.begin(); }) {
    for (const auto& item : node) dump(item, out);
  } else if constexpr (requires { node.valueless_by_exception(); }) {
    dump(node.index(), out);
    std::visit([&](const auto& choice) { dump(choice, out); }, node);
  } else {
    const auto& [... fields] = node;
    (dump(fields, out), ...);
  }
  out += ')';
}

std::string dumped(ast::Statement statement) {
  if (auto* view = std::get_if<ast::CreateView>(&statement.node)) view->sql.clear();
  std::string text;
  dump(statement, text);
  return text;
}

// False if the text is not a statement.
bool checkRoundTrip(const std::string& sql) {
  ast::Statement original;
  try {
    original = parseStatement(sql);
  } catch (const Error& error) {
    EXPECT_TRUE(error.position().known()) << sql;
    return false;
  }
  const std::string printed = printSql(original);
  try {
    EXPECT_TRUE(dumped(parseStatement(printed)) == dumped(original)) << sql << '\n' << printed;
  } catch (const Error& error) {
    ADD_FAILURE() << error.message() << '\n' << sql << '\n' << printed;
  }
  return true;
}

std::string contentOf(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

Lines corpus() {
  Lines lines = linesOf(contentOf("tests/data/statements.sql"));
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line.starts_with("--"); });
  return lines;
}

Lines tokensOf(const std::string& sql) {
  Lines tokens;
  grammar::Lexer lexer(sql);
  for (grammar::Token token = lexer.next(); token.kind != grammar::TokenKind::kEnd; token = lexer.next()) {
    tokens.emplace_back(token.text);
  }
  return tokens;
}

std::string reprinted(std::string_view sql) { return printSql(parseStatement(sql)); }

TEST(Printer, KeepsTheTreeOfEveryKindOfStatement) {
  std::set<size_t> kinds;
  for (const std::string& sql : corpus()) {
    EXPECT_NO_THROW(kinds.insert(parseStatement(sql).node.index())) << sql;
    checkRoundTrip(sql);
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(ast::Statement::node)>);
}

TEST(Printer, KeepsTheTreesOfTheSqlTextTests) {
  size_t parsed = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/sql")) {
    if (entry.path().extension() != ".test") continue;
    for (const Record& record : parseRecords(contentOf(entry.path()))) {
      parsed += checkRoundTrip(fmt::to_string(fmt::join(record.sql, "\n")));
    }
  }
  EXPECT_GT(parsed, 500);
}

// Keywords land where names stand, and operators where none were.
TEST(Printer, KeepsTheTreesOfShuffledStatements) {
  std::vector<Lines> statements;
  for (const std::string& sql : corpus()) statements.push_back(tokensOf(sql));
  ASSERT_FALSE(statements.empty());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto pick = [&](auto& items) -> auto& { return items[random() % items.size()]; };
  size_t parsed = 0;
  for (int round = 0; round < 20'000; ++round) {
    Lines tokens = pick(statements);
    const std::string& other = pick(round % 2 == 0 ? tokens : pick(statements));
    pick(tokens) = round % 3 == 0 ? "(" + other + ")" : other;
    parsed += checkRoundTrip(fmt::to_string(fmt::join(tokens, " ")));
  }
  EXPECT_GT(parsed, 1000);
}

TEST(Printer, WritesOnlyTheParenthesesThatMatter) {
  EXPECT_EQ(reprinted("select ((a+b))*c, (a*b)+c, a-(b-c), -(1) from t x where (not a) or (b and c)"),
            "SELECT (a + b) * c, a * b + c, a - (b - c), - (1) FROM t AS x WHERE NOT a OR b AND c");
}

TEST(Printer, KeepsTextAsText) {
  EXPECT_EQ(reprinted(R"(SELECT U&'\0027; --', CAST(1 AS "interval day); --") "a""b")"),
            R"(SELECT '''; --', CAST(1 AS "interval day); --") AS "a""b")");
  // A tree that no parser made may hold any name.
  ast::Expression name{.kind = ast::ExpressionKind::kName};
  for (const char* part : {"select", "a b", "1a", "x'1'", "a--", "plain"}) name.names.push_back({part, part});
  EXPECT_EQ(printSql(name), R"("select"."a b"."1a"."x'1'"."a--".plain)");
}

}  // namespace
}  // namespace rubato
