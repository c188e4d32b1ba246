#pragma once

#include <thread>

#include "engine/engine.h"
#include "engine/value_display.h"

namespace rubato {

// The text of a statement's first column, or of its error.
inline std::string firstColumnOf(Engine& engine, std::string_view sql) {
  struct TextSink final : ResultSink {
    void begin(const std::vector<ColumnSchema>& /*columns*/) override {}
    void append(const Batch& batch) override {
      for (uint32_t row = 0; row < batch.rows(); ++row) appendDisplayText(text, *batch.column(0), row);
    }

    std::string text;
  };

  TextSink sink;
  // A thread made after the engine has a deep stack.
  std::thread([&] {
    Session session = engine.newSession();
    StatementReport report;
    try {
      engine.execute(sql, session, *engine.newQuery(), sink, report);
    } catch (const Error& error) {
      sink.text = error.what();
    }
  }).join();
  return sink.text;
}

}  // namespace rubato
