// Keeps the table in docs/functions.md the same as the registry.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "function/registry.h"

namespace rubato {
namespace {

constexpr const char* kPage = "docs/functions.md";
constexpr std::string_view kHeader = "| Name | Meaning | Example | Result |\n|---|---|---|---|\n";

std::string cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

std::string referenceTable() {
  std::multimap<std::string_view, std::string> lines;
  for (const FunctionRegistry::Entry& entry : FunctionRegistry::builtIn().entries()) {
    std::string names;
    for (const std::string_view name : entry.allNames())
      names += fmt::format("{}`{}`", names.empty() ? "" : ", ", name);
    lines.emplace(entry.names,
                  fmt::format("| {}{} | {} | `{}` | {} |\n", names,
                              entry.bindAggregate ? " (aggregate)"
                              : entry.window      ? " (window)"
                                                  : "",
                              cell(entry.doc.summary), cell(entry.doc.example), cell(entry.doc.result)));
  }
  std::string table(kHeader);
  for (const auto& [name, line] : lines) table += line;
  return table;
}

TEST(FunctionReference, ListsEveryFunction) {
  std::stringstream file;
  file << std::ifstream(kPage).rdbuf();
  const std::string page = file.str();
  const size_t table = page.find(kHeader);
  ASSERT_NE(table, std::string::npos) << "Run this from the top of the checkout.";
  const std::string expected = page.substr(0, table) + referenceTable();
  if (std::getenv("RUBATO_UPDATE_DOCS")) {
    ASSERT_TRUE(std::ofstream(kPage) << expected);
  } else {
    EXPECT_EQ(page, expected) << "Run this test with RUBATO_UPDATE_DOCS=1 to rewrite the table.";
  }
}

}  // namespace
}  // namespace rubato
