#pragma once

#include <string_view>
#include <vector>

#include "sql/statement.h"

namespace rubato {

// Takes the whole text, with no closing semicolon, and throws SYNTAX_ERROR with a position.
ast::Statement parseStatement(std::string_view sql);

// Views into the text that was split. Each starts at its first token.
struct Script {
  // Those that a semicolon ends, without it. Empty ones are left out.
  std::vector<std::string_view> statements;
  // A last statement that no semicolon ends, or an open comment; otherwise empty.
  std::string_view unfinished;
};

// Splits at the semicolons outside strings, quoted names, comments and the blocks of routines. Never throws.
Script splitStatements(std::string_view text);

}  // namespace rubato
