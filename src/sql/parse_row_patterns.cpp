// MATCH_RECOGNIZE, and the same clauses in a window frame.
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::RowPattern;
using Kind = RowPattern::Kind;

RowPattern alternatives(TokenCursor& tokens);

RowPattern parentOf(Kind kind, RowPattern child) {
  RowPattern node{kind};
  node.children.push_back(std::move(child));
  return node;
}

RowPattern joined(Kind kind, std::vector<RowPattern> children) {
  if (children.size() == 1) return std::move(children.front());
  return {.kind = kind, .children = std::move(children)};
}

RowPattern patternPrimary(TokenCursor& tokens) {
  if (tokens.accept("^")) return {Kind::kStart};
  if (tokens.accept("$")) return {Kind::kEnd};
  if (tokens.acceptSequence({"(", ")"})) return {Kind::kEmpty};
  if (tokens.at("(")) return parenthesized(tokens, alternatives);
  if (tokens.at("(", 1) && tokens.accept("PERMUTE")) {
    return {.kind = Kind::kPermutation, .children = parenthesizedList(tokens, alternatives)};
  }
  if (!tokens.accept("{-")) return {Kind::kVariable, identifier(tokens)};
  RowPattern excluded = parentOf(Kind::kExcluded, alternatives(tokens));
  tokens.expect("-}");
  return excluded;
}

// {n}, {n,}, {,m}, {n,m} or {,}, after the brace.
void bounds(TokenCursor& tokens, RowPattern& node) {
  if (!tokens.at(",")) node.atLeast = unsignedInteger(tokens);
  if (!tokens.accept(",")) {
    node.atMost = node.atLeast;
  } else if (!tokens.at("}")) {
    node.atMost = unsignedInteger(tokens);
  }
  tokens.expect("}");
}

RowPattern quantified(TokenCursor& tokens) {
  RowPattern operand = patternPrimary(tokens);
  const std::optional<std::string> quantifier = tokens.acceptAny({"*", "+", "?", "{"});
  if (!quantifier) return operand;
  RowPattern node = parentOf(Kind::kRepeated, std::move(operand));
  if (quantifier == "+") node.atLeast = 1;
  if (quantifier == "?") node.atMost = 1;
  if (quantifier == "{") bounds(tokens, node);
  node.reluctant = tokens.accept("?");
  return node;
}

RowPattern sequence(TokenCursor& tokens) {
  std::vector<RowPattern> parts;
  do {
    parts.push_back(quantified(tokens));
  } while (tokens.peek().isName() || tokens.atAny({"(", "^", "$", "{-"}));
  return joined(Kind::kSequence, std::move(parts));
}

RowPattern alternatives(TokenCursor& tokens) {
  const Nesting nesting(tokens, 3);
  return joined(Kind::kAlternatives, separated(tokens, "|", sequence));
}

ast::NamedExpression measure(TokenCursor& tokens) {
  ast::ExpressionPtr value = expression(tokens);
  return {after(tokens, "AS", identifier), std::move(value)};
}

ast::NamedExpression definition(TokenCursor& tokens) {
  return {identifier(tokens), after(tokens, "AS", expression)};
}

ast::VariableSubset subset(TokenCursor& tokens) {
  return {identifier(tokens), after(tokens, "=", columnList)};
}

void skipClause(TokenCursor& tokens, ast::RowMatching& node) {
  if (tokens.acceptPhrase({"AFTER MATCH SKIP"}).empty()) return;
  node.skip = tokens.expectPhrase({"PAST LAST ROW", "TO"});
  if (node.skip != "to") return;
  if (tokens.acceptSequence({"NEXT", "ROW"})) {
    node.skip = "to next row";
    return;
  }
  // TO A means TO LAST A, and A may be called `first`.
  const bool hasSide = tokens.peek(1).isName() && !tokens.atSequence({"FIRST", "PATTERN", "("}) &&
                       !tokens.atSequence({"LAST", "PATTERN", "("});
  node.skip = hasSide && tokens.acceptAny({"FIRST", "LAST"}) == "first" ? "to first" : "to last";
  node.skipTarget = identifier(tokens);
}

}  // namespace

std::vector<ast::NamedExpression> optionalMeasures(TokenCursor& tokens) {
  return listAfter(tokens, "MEASURES", measure);
}

ast::RowMatching rowMatching(TokenCursor& tokens, std::vector<ast::NamedExpression> measures, bool required) {
  ast::RowMatching node{std::move(measures)};
  skipClause(tokens, node);
  node.searchMode = tokens.acceptPhrase({"INITIAL", "SEEK"});
  if (tokens.accept("PATTERN")) {
    node.pattern = parenthesized(tokens, alternatives);
  } else if (required) {
    tokens.mismatch();
  }
  node.subsets = listAfter(tokens, "SUBSET", subset);
  node.definitions = listAfter(tokens, "DEFINE", definition);
  if (required && node.definitions.empty()) tokens.mismatch();
  return node;
}

std::shared_ptr<const ast::MatchRecognize> matchRecognize(TokenCursor& tokens, ast::RelationPtr input) {
  tokens.expectSequence({"MATCH_RECOGNIZE", "("});
  ast::MatchRecognize node{std::move(input), optionalPartitionBy(tokens), optionalOrderBy(tokens)};
  std::vector<ast::NamedExpression> measures = optionalMeasures(tokens);
  node.rowsPerMatch = tokens.acceptPhrase(
      {"ONE ROW PER MATCH", "ALL ROWS PER MATCH", "ALL ROWS PER MATCH SHOW EMPTY MATCHES",
       "ALL ROWS PER MATCH OMIT EMPTY MATCHES", "ALL ROWS PER MATCH WITH UNMATCHED ROWS"});
  node.matching = rowMatching(tokens, std::move(measures), true);
  tokens.expect(")");
  return std::make_shared<ast::MatchRecognize>(std::move(node));
}

}  // namespace rubato::grammar
