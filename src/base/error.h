#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <source_location>
#include <string>
#include <string_view>

namespace rubato {

enum class ErrorCode : int32_t {
#define RUBATO_ERROR(enumerator, name, number, kind) enumerator = (number),
#include "base/error_codes.inc"
#undef RUBATO_ERROR
};

// "DIVISION_BY_ZERO"
std::string_view errorName(ErrorCode code);
// "USER_ERROR", "INTERNAL_ERROR", "INSUFFICIENT_RESOURCES" or "EXTERNAL"
std::string_view errorKind(ErrorCode code);

// A place in a statement. Both count from 1, columns in code points; line 0 means no place.
struct SourcePosition {
  int32_t line = 0;
  int32_t column = 0;

  bool known() const { return line > 0; }
  bool operator==(const SourcePosition&) const = default;
};

// The one exception type: it ends a statement and reaches the user.
class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message, SourcePosition position = {});

  // The exception being handled, whatever its type, as an Error.
  static Error current();

  ErrorCode code() const { return code_; }
  const std::string& message() const { return message_; }
  SourcePosition position() const { return position_; }
  // The message behind "line L:C: " where the place is known, as Trino words it.
  const char* what() const noexcept override { return located_.c_str(); }

 private:
  ErrorCode code_;
  std::string message_;
  SourcePosition position_;
  std::string located_;
};

[[noreturn]] void throwFormatted(ErrorCode code, SourcePosition position, fmt::string_view format,
                                 fmt::format_args args);

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throwFormatted(code, {}, format.get(), fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void failAt(SourcePosition position, ErrorCode code, fmt::format_string<Args...> format,
                         Args&&... args) {
  throwFormatted(code, position, format.get(), fmt::make_format_args(args...));
}

// For faults in Rubato itself, never for bad input. Fails the statement, not the process.
[[noreturn]] void bug(std::string_view what, std::source_location where = std::source_location::current());

inline void invariant(bool holds, std::string_view what,
                      std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    bug(what, where);
  }
}

}  // namespace rubato
