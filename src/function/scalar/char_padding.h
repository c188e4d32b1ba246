#pragma once

#include "function/row_function.h"
#include "function/utf8.h"

// A char value is stored without the spaces that fill it to its type's length.
namespace rubato {

inline std::string_view withoutPadding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

inline std::string_view withPadding(StringArena& arena, std::string_view text, size_t length) {
  const size_t spaces = length - std::min(length, utf8::length(text));
  if (spaces == 0) return text;
  char* bytes = arena.allocate(text.size() + spaces);
  std::fill_n(std::copy(text.begin(), text.end(), bytes), spaces, ' ');
  return {bytes, text.size() + spaces};
}

// A string argument as its type defines it: filled with spaces if it is a char.
inline std::string_view fullText(Call& call, size_t argument) {
  const auto text = call.argument<std::string_view>(argument);
  const Type& type = call.type(argument);
  return type.is(TypeKind::kChar) ? withPadding(call.strings(), text, type.length()) : text;
}

}  // namespace rubato
