#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace rubato::explain {

// Writes JSON with the blanks and line breaks that Trino's plans have. A key is given inside an object, and
// is empty elsewhere.
class IndentedJson {
 public:
  void object(std::string_view key, FunctionRef<void()> members);
  void array(std::string_view key, FunctionRef<void()> elements);
  void text(std::string_view key, std::string_view value);
  void integer(std::string_view key, int64_t value);
  void number(std::string_view key, double value);
  void boolean(std::string_view key, bool value);

  std::string take() { return std::move(out_); }

 private:
  void start(std::string_view key);
  void breakLine();

  std::string out_;
  size_t depth_ = 0;
  bool first_ = true;
};

}  // namespace rubato::explain
