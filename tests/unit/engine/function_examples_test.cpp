#include <gtest/gtest.h>

#include "first_column.h"
#include "function/registry.h"

namespace rubato {
namespace {

TEST(FunctionExamples, GiveTheirDeclaredResults) {
  Engine engine({.threads = 1});
  for (const FunctionRegistry::Entry& entry : FunctionRegistry::builtIn().entries()) {
    EXPECT_EQ(firstColumnOf(engine, fmt::format("SELECT {}", entry.doc.example)), entry.doc.result)
        << entry.doc.example;
  }
}

}  // namespace
}  // namespace rubato
