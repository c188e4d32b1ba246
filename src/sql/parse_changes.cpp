// Statements that change or maintain the rows of a table.
#include "sql/statement_rules.h"

namespace rubato::grammar {
namespace {

ast::ExpressionPtr optionalWhere(TokenCursor& tokens) {
  return tokens.accept("WHERE") ? expression(tokens) : nullptr;
}

StatementNode insert(TokenCursor& tokens, Opening&) {
  ast::Insert node{after(tokens, "INTO", qualifiedName)};
  if (!atParenthesizedQuery(tokens)) node.columns = optionalColumnList(tokens);
  node.query = query(tokens);
  return node;
}

StatementNode truncate(TokenCursor& tokens, Opening&) { return ast::Truncate{qualifiedName(tokens)}; }

StatementNode deleteRows(TokenCursor& tokens, Opening&) {
  return ast::Delete{after(tokens, "FROM", qualifiedName), optionalWhere(tokens)};
}

ast::Assignment assignment(TokenCursor& tokens) {
  return {identifier(tokens), after(tokens, "=", expression)};
}

std::vector<ast::Assignment> assignments(TokenCursor& tokens) {
  tokens.expect("SET");
  return commaSeparated(tokens, assignment);
}

StatementNode update(TokenCursor& tokens, Opening&) {
  return ast::Update{qualifiedName(tokens), assignments(tokens), optionalWhere(tokens)};
}

// After WHEN.
ast::MergeCase mergeCase(TokenCursor& tokens) {
  const bool matched = tokens.expectPhrase({"MATCHED", "NOT MATCHED"}) == "matched";
  ast::MergeCase node{.condition = tokens.accept("AND") ? expression(tokens) : nullptr};
  tokens.expect("THEN");
  node.action = matched ? tokens.expectAny({"UPDATE", "DELETE"}) : tokens.expectAny({"INSERT"});
  if (node.action == "update") node.assignments = assignments(tokens);
  if (matched) return node;
  node.columns = optionalColumnList(tokens);
  tokens.expect("VALUES");
  node.values = parenthesizedList(tokens, expression);
  return node;
}

StatementNode merge(TokenCursor& tokens, Opening&) {
  ast::Merge node{after(tokens, "INTO", qualifiedName)};
  if (tokens.accept("AS") || tokens.peek().isName()) node.alias = identifier(tokens);
  node.source = after(tokens, "USING", joinedRelation);
  node.on = after(tokens, "ON", expression);
  tokens.expect("WHEN");
  node.cases = separated(tokens, "WHEN", mergeCase);
  return node;
}

StatementNode refresh(TokenCursor& tokens, Opening&) {
  return ast::RefreshView{true, qualifiedName(tokens), optionalWhere(tokens)};
}

StatementNode analyze(TokenCursor& tokens, Opening&) {
  return ast::Analyze{qualifiedName(tokens), optionalProperties(tokens)};
}

ast::ProcedureArgument procedureArgument(TokenCursor& tokens) {
  return {optionalArgumentName(tokens), expression(tokens)};
}

StatementNode callProcedure(TokenCursor& tokens, Opening&) {
  return ast::CallProcedure{qualifiedName(tokens), possiblyEmptyList(tokens, procedureArgument)};
}

constexpr StatementRule kRules[] = {
    {"INSERT", insert},     {"TRUNCATE TABLE", truncate},
    {"DELETE", deleteRows}, {"UPDATE", update},
    {"MERGE", merge},       {"REFRESH MATERIALIZED VIEW", refresh},
    {"ANALYZE", analyze},   {"CALL", callProcedure},
};

}  // namespace

std::span<const StatementRule> changeRules() { return kRules; }

ast::TableExecute tableExecute(TokenCursor& tokens, ast::AlterTarget target) {
  ast::TableExecute node{std::move(target), identifier(tokens)};
  if (tokens.at("(")) node.arguments = possiblyEmptyList(tokens, procedureArgument);
  node.where = optionalWhere(tokens);
  return node;
}

}  // namespace rubato::grammar
