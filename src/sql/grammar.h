#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/ast.h"
#include "sql/token_cursor.h"

// The rules that the parser's files share. Each takes its tokens from the cursor, or throws.
namespace rubato::grammar {

// ---- parse_terminals.cpp ----

ast::Identifier identifier(TokenCursor& tokens);
ast::QualifiedName qualifiedName(TokenCursor& tokens);
// (a, b, c), or nothing.
std::vector<ast::Identifier> optionalColumnList(TokenCursor& tokens);
std::string stringValue(TokenCursor& tokens);
std::string binaryValue(TokenCursor& tokens);
int64_t unsignedInteger(TokenCursor& tokens);
// With its minus sign, if it has one.
ast::Expression number(TokenCursor& tokens);
ast::TypeName typeName(TokenCursor& tokens);
std::string intervalField(TokenCursor& tokens);
// For a part of Trino's grammar that has no syntax tree.
[[noreturn]] void unsupported(const TokenCursor& tokens, std::string_view what);

// ---- parse_operators.cpp ----

ast::ExpressionPtr expression(TokenCursor& tokens);
// Arithmetic and ||, but no comparison or logic.
ast::ExpressionPtr valueExpression(TokenCursor& tokens);

// ---- parse_primary.cpp ----

ast::ExpressionPtr primary(TokenCursor& tokens);
ast::ExpressionPtr interval(TokenCursor& tokens);
ast::ExpressionPtr parameter(TokenCursor& tokens);
// (a, b, c) or ().
ast::Expressions parenthesizedExpressions(TokenCursor& tokens);

// ---- parse_calls.cpp ----

// The cursor is at the opening parenthesis.
ast::ExpressionPtr call(TokenCursor& tokens, ast::QualifiedName name);
// TRIM, POSITION, NORMALIZE or LISTAGG; null if none of them is next.
ast::ExpressionPtr optionalKeywordCall(TokenCursor& tokens);
// With its parentheses.
ast::Window windowSpecification(TokenCursor& tokens);

// ---- parse_query.cpp ----

ast::QueryPtr query(TokenCursor& tokens);
ast::QueryPtr parenthesizedQuery(TokenCursor& tokens);
// Whether the token opens parentheses around a query, and not an expression or a join.
bool atParenthesizedQuery(const TokenCursor& tokens, size_t ahead = 0);
// Whether a name is next that does not start a clause: LIMIT may be either.
bool atAlias(const TokenCursor& tokens);
// Takes DISTINCT or ALL, if either is there. True for DISTINCT.
bool distinctQuantifier(TokenCursor& tokens);
std::vector<ast::SortItem> optionalOrderBy(TokenCursor& tokens);

// ---- parse_relation.cpp ----

ast::RelationPtr fromClause(TokenCursor& tokens);

// One or more of a rule, with commas between.
template <typename Rule>
auto commaSeparated(TokenCursor& tokens, Rule rule) {
  std::vector<decltype(rule(tokens))> items;
  do {
    items.push_back(rule(tokens));
  } while (tokens.accept(","));
  return items;
}

// ---- nodes.cpp ----

ast::ExpressionPtr share(ast::Expression&& node);
ast::RelationPtr share(ast::Relation&& node);
ast::QueryPtr share(ast::Query&& node);
// A call that the text does not spell as one.
ast::Expression impliedCall(std::string_view name, SourcePosition position, ast::Expressions arguments);

}  // namespace rubato::grammar
