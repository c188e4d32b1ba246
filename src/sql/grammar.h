#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/extended_syntax.h"
#include "sql/token_cursor.h"

// The rules that the parser's files share. Each takes its tokens from the cursor, or throws.
namespace rubato::grammar {

// ---- parse_terminals.cpp ----

ast::Identifier identifier(TokenCursor& tokens);
ast::QualifiedName qualifiedName(TokenCursor& tokens);
// (a, b, c)
std::vector<ast::Identifier> columnList(TokenCursor& tokens);
std::vector<ast::Identifier> optionalColumnList(TokenCursor& tokens);
std::string stringValue(TokenCursor& tokens);
std::string binaryValue(TokenCursor& tokens);
int64_t unsignedInteger(TokenCursor& tokens);
// With its minus sign, if it has one.
ast::Expression number(TokenCursor& tokens);
ast::TypeName typeName(TokenCursor& tokens);
std::string intervalField(TokenCursor& tokens);
// Whether a name and then a type are next, and not a type alone.
bool atNameBeforeType(const TokenCursor& tokens);
// The `name =>` before an argument.
std::optional<ast::Identifier> optionalArgumentName(TokenCursor& tokens);
std::optional<std::string> optionalComment(TokenCursor& tokens);
ast::Property property(TokenCursor& tokens);
// WITH (a = 1, ...)
std::vector<ast::Property> optionalProperties(TokenCursor& tokens);

// ---- parse_operators.cpp ----

ast::ExpressionPtr expression(TokenCursor& tokens);
// Arithmetic and ||, but no comparison or logic.
ast::ExpressionPtr valueExpression(TokenCursor& tokens);

// ---- parse_primary.cpp ----

ast::ExpressionPtr primary(TokenCursor& tokens);
ast::ExpressionPtr stringLiteral(TokenCursor& tokens);
ast::ExpressionPtr interval(TokenCursor& tokens);
ast::ExpressionPtr parameter(TokenCursor& tokens);
// (a, b, c) or ().
ast::Expressions parenthesizedExpressions(TokenCursor& tokens);

// ---- parse_calls.cpp ----

// The cursor is at the opening parenthesis.
ast::ExpressionPtr call(TokenCursor& tokens, ast::QualifiedName name, std::string processingMode = {});
// `name OVER window`; null if no OVER is next.
ast::ExpressionPtr optionalMeasure(TokenCursor& tokens, const ast::Identifier& name);
// TRIM, POSITION, NORMALIZE or LISTAGG; null if none of them is next.
ast::ExpressionPtr optionalKeywordCall(TokenCursor& tokens);
ast::Expressions optionalPartitionBy(TokenCursor& tokens);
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
ast::SortItem sortItem(TokenCursor& tokens);
std::vector<ast::SortItem> optionalOrderBy(TokenCursor& tokens);

// ---- parse_relation.cpp ----

ast::RelationPtr fromClause(TokenCursor& tokens);
ast::RelationPtr joinedRelation(TokenCursor& tokens);
// Takes the alias and its columns.
ast::RelationPtr aliased(TokenCursor& tokens, ast::RelationPtr input, SourcePosition position);

// ---- parse_json.cpp ----

ast::ExpressionPtr jsonCall(TokenCursor& tokens);
std::shared_ptr<const ast::JsonTable> jsonTable(TokenCursor& tokens);

// ---- parse_row_patterns.cpp ----

std::vector<ast::NamedExpression> optionalMeasures(TokenCursor& tokens);
// From AFTER MATCH to DEFINE. Only with `required` must PATTERN and DEFINE be there.
ast::RowMatching rowMatching(TokenCursor& tokens, std::vector<ast::NamedExpression> measures, bool required);
std::shared_ptr<const ast::MatchRecognize> matchRecognize(TokenCursor& tokens, ast::RelationPtr input);

// ---- parse_table_functions.cpp ----

std::shared_ptr<const ast::TableFunction> tableFunction(TokenCursor& tokens);

// ---- parse_routines.cpp ----

// After FUNCTION.
ast::Routine routine(TokenCursor& tokens);
std::vector<ast::RoutineParameter> routineParameters(TokenCursor& tokens);
std::shared_ptr<const ast::QueryPrelude> optionalPrelude(TokenCursor& tokens);

// ---- Rules made of another rule ----

// One or more.
template <typename Node>
std::vector<Node> separated(TokenCursor& tokens, std::string_view separator, Node (*rule)(TokenCursor&)) {
  std::vector<Node> items;
  do {
    items.push_back(rule(tokens));
  } while (tokens.accept(separator));
  return items;
}

template <typename Node>
std::vector<Node> commaSeparated(TokenCursor& tokens, Node (*rule)(TokenCursor&)) {
  return separated(tokens, ",", rule);
}

template <typename Node>
Node after(TokenCursor& tokens, std::string_view keyword, Node (*rule)(TokenCursor&)) {
  tokens.expect(keyword);
  return rule(tokens);
}

template <typename Node>
std::optional<Node> optionalAfter(TokenCursor& tokens, std::string_view keyword, Node (*rule)(TokenCursor&)) {
  return tokens.accept(keyword) ? std::optional(rule(tokens)) : std::nullopt;
}

// Empty if the keyword is not next.
template <typename Node>
std::vector<Node> listAfter(TokenCursor& tokens, std::string_view keyword, Node (*rule)(TokenCursor&)) {
  return tokens.accept(keyword) ? commaSeparated(tokens, rule) : std::vector<Node>();
}

template <typename Node>
Node parenthesized(TokenCursor& tokens, Node (*rule)(TokenCursor&)) {
  Node node = after(tokens, "(", rule);
  tokens.expect(")");
  return node;
}

template <typename Node>
std::vector<Node> parenthesizedList(TokenCursor& tokens, Node (*rule)(TokenCursor&)) {
  tokens.expect("(");
  std::vector<Node> items = commaSeparated(tokens, rule);
  tokens.expect(")");
  return items;
}

template <typename Node>
std::vector<Node> possiblyEmptyList(TokenCursor& tokens, Node (*rule)(TokenCursor&)) {
  return tokens.acceptSequence({"(", ")"}) ? std::vector<Node>() : parenthesizedList(tokens, rule);
}

// ---- nodes.cpp ----

ast::ExpressionPtr share(ast::Expression&& node);
ast::RelationPtr share(ast::Relation&& node);
ast::QueryPtr share(ast::Query&& node);
// A call that the text does not spell as one.
ast::Expression impliedCall(std::string_view name, SourcePosition position, ast::Expressions arguments);

}  // namespace rubato::grammar
