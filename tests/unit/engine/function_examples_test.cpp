#include <gtest/gtest.h>

#include <thread>

#include "engine/engine.h"
#include "engine/value_display.h"
#include "function/registry.h"

namespace rubato {
namespace {

struct TextSink final : ResultSink {
  void begin(const std::vector<ColumnSchema>& /*columns*/) override {}
  void append(const Batch& batch) override {
    for (uint32_t row = 0; row < batch.rows(); ++row) appendDisplayText(text, *batch.column(0), row);
  }

  std::string text;
};

std::string evaluate(Engine& engine, std::string_view example) {
  Session session = engine.newSession();
  TextSink sink;
  StatementReport report;
  try {
    engine.execute(fmt::format("SELECT {}", example), session, *engine.newQuery(), sink, report);
  } catch (const Error& error) {
    return error.what();
  }
  return sink.text;
}

TEST(FunctionExamples, GiveTheirDeclaredResults) {
  Engine engine({.threads = 1});
  std::thread([&] {
    for (const FunctionRegistry::Entry& entry : FunctionRegistry::builtIn().entries()) {
      EXPECT_EQ(evaluate(engine, entry.doc.example), entry.doc.result) << entry.doc.example;
    }
  }).join();
}

}  // namespace
}  // namespace rubato
