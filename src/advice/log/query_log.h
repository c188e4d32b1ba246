#pragma once

#include <string>
#include <string_view>

#include "advice/log/query_event.h"

namespace rubato::advice {

struct LogPlace {
  // Good until the visitor returns.
  std::string_view file;
  int64_t line = 0;

  std::string toString() const { return std::string(file) + ":" + std::to_string(line); }
};

class LogVisitor {
 public:
  virtual ~LogVisitor() = default;

  // Its SQL need not parse.
  virtual void query(QueryEvent event, const LogPlace& place) = 0;
  virtual void badLine(std::string_view problem, const LogPlace& place) = 0;
};

// Streams a file of SQL statements or of JSON events, a folder of such files, or standard input for "-".
// Throws only if it cannot be opened or read. It parses SQL, so call it where Engine::execute may be called.
void readQueryLog(const std::string& path, LogVisitor& visitor);

}  // namespace rubato::advice
