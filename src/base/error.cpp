#include "base/error.h"

#include <new>
#include <utility>

namespace rubato {
namespace {

struct CodeText {
  std::string_view name;
  std::string_view kind;
};

CodeText textOf(ErrorCode code) {
  switch (code) {
#define RUBATO_ERROR(enumerator, name, number, kind) \
  case ErrorCode::enumerator:                        \
    return {name, kind};
#include "base/error_codes.inc"
#undef RUBATO_ERROR
  }
  bug("unknown error code");
}

}  // namespace

std::string_view errorName(ErrorCode code) { return textOf(code).name; }
std::string_view errorKind(ErrorCode code) { return textOf(code).kind; }

Error::Error(ErrorCode code, std::string message, SourcePosition position)
    : code_(code),
      message_(std::move(message)),
      position_(position),
      located_(position.known() ? fmt::format("line {}:{}: {}", position.line, position.column, message_)
                                : message_) {}

Error Error::current() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kExceededLocalMemoryLimit, "The machine is out of memory"};
  } catch (const std::exception& other) {
    return {ErrorCode::kGenericInternalError, other.what()};
  }
}

void throwFormatted(ErrorCode code, SourcePosition position, fmt::string_view format, fmt::format_args args) {
  throw Error(code, fmt::vformat(format, args), position);
}

void bug(std::string_view what, std::source_location where) {
  const std::string_view file = where.file_name();
  fail(ErrorCode::kGenericInternalError, "Internal error: {} ({}:{})", what, file.substr(file.rfind('/') + 1),
       where.line());
}

}  // namespace rubato
