#pragma once

#include "advice/log/query_log.h"

namespace rubato::advice {

// Cuts one file of SQL into statements as its lines come. USE and PREPARE apply to those that follow.
class SqlLog {
 public:
  explicit SqlLog(LogVisitor& visitor) : visitor_(visitor) {}

  void addLine(std::string_view line, const LogPlace& place);
  void finish() { drain(true); }

 private:
  void drain(bool atEnd);
  // These pass on a part of `text_`, and move `done_` past it.
  bool takeStatements(bool atEnd);
  bool takeUnclosed(std::string_view sql);
  void takeUnterminated(std::string_view sql);
  void take(std::string_view sql);
  void moveTo(const char* position);
  void applyToSession(std::string_view sql);

  LogVisitor& visitor_;
  std::string text_;
  size_t done_ = 0;
  // Of the text at `done_`.
  LogPlace place_;
  size_t drainAt_ = 0;
  Session session_;
};

}  // namespace rubato::advice
