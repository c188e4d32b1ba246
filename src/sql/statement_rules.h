#pragma once

#include <span>

#include "sql/grammar.h"
#include "sql/statement.h"

namespace rubato::grammar {

using StatementNode = decltype(ast::Statement::node);

// The keywords that open a statement.
struct Opening {
  // A rule adds to them what tells its statements apart: ALTER TABLE becomes ALTER TABLE ADD COLUMN.
  std::string keywords;
  ast::ObjectKind kind;
};

struct StatementRule {
  std::string_view keywords;
  // Takes what follows the keywords.
  StatementNode (*parse)(TokenCursor&, Opening&);
  // For a function that serves several rules.
  ast::ObjectKind kind = ast::ObjectKind::kTable;
};

// ---- parse_definitions.cpp ----

std::span<const StatementRule> definitionRules();

// ---- parse_changes.cpp ----

std::span<const StatementRule> changeRules();
// After ALTER TABLE t EXECUTE.
ast::TableExecute tableExecute(TokenCursor& tokens, ast::AlterTarget target);

// ---- parse_access.cpp ----

std::span<const StatementRule> accessRules();
ast::Principal principal(TokenCursor& tokens);

}  // namespace rubato::grammar
