// The operands of operators: literals, names, CASE, CAST, subqueries and constructors.
#include "base/text.h"
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::Expression;
using ast::ExpressionPtr;
using Kind = ast::ExpressionKind;

// Takes the keyword that starts a node.
Expression start(TokenCursor& tokens, Kind kind) {
  return {.kind = kind, .position = tokens.advance().position};
}

ExpressionPtr keywordValue(TokenCursor& tokens, Kind kind) {
  const Token& token = tokens.advance();
  return share({.kind = kind, .position = token.position, .text = asciiLower(token.text)});
}

ExpressionPtr currentTime(TokenCursor& tokens) {
  Expression node = *keywordValue(tokens, Kind::kCurrent);
  if (tokens.accept("(")) {
    if (tokens.peek().kind != TokenKind::kInteger) tokens.mismatch("<integer>");
    node.arguments = {share(number(tokens))};
    tokens.expect(")");
  }
  return share(std::move(node));
}

ExpressionPtr typedLiteral(TokenCursor& tokens) {
  ast::TypeName type{.position = tokens.position()};
  type.base = identifier(tokens).name;
  tokens.accept("PRECISION");
  return share({.kind = Kind::kTypedLiteral,
                .position = type.position,
                .text = stringValue(tokens),
                .type = std::make_shared<ast::TypeName>(type)});
}

ExpressionPtr caseExpression(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kSearchedCase);
  if (!tokens.at("WHEN")) {
    node.kind = Kind::kSimpleCase;
    node.arguments.push_back(expression(tokens));
  }
  tokens.expect("WHEN");
  do {
    node.arguments.push_back(expression(tokens));
    tokens.expect("THEN");
    node.arguments.push_back(expression(tokens));
  } while (tokens.accept("WHEN"));
  node.arguments.push_back(tokens.accept("ELSE") ? expression(tokens)
                                                 : share({.kind = Kind::kNull, .position = node.position}));
  tokens.expect("END");
  return share(std::move(node));
}

ExpressionPtr cast(TokenCursor& tokens, Kind kind) {
  Expression node = start(tokens, kind);
  tokens.expect("(");
  node.arguments = {expression(tokens)};
  tokens.expect("AS");
  node.type = std::make_shared<ast::TypeName>(typeName(tokens));
  tokens.expect(")");
  return share(std::move(node));
}

ExpressionPtr extract(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kExtract);
  tokens.expect("(");
  node.text = identifier(tokens).name;
  tokens.expect("FROM");
  node.arguments = {valueExpression(tokens)};
  tokens.expect(")");
  return share(std::move(node));
}

ExpressionPtr exists(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kExists);
  node.query = parenthesizedQuery(tokens);
  return share(std::move(node));
}

ExpressionPtr columnName(TokenCursor& tokens) {
  return share({.kind = Kind::kName, .position = tokens.position(), .names = qualifiedName(tokens).parts});
}

ExpressionPtr grouping(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kGrouping);
  tokens.expect("(");
  if (!tokens.at(")")) node.arguments = commaSeparated(tokens, columnName);
  tokens.expect(")");
  return share(std::move(node));
}

ExpressionPtr array(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kArray);
  tokens.expect("[");
  if (!tokens.at("]")) node.arguments = commaSeparated(tokens, expression);
  tokens.expect("]");
  return share(std::move(node));
}

// ROW(a) is a row; (a) is not.
ExpressionPtr rowOrParenthesized(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  const bool explicitRow = tokens.accept("ROW");
  tokens.expect("(");
  ast::Expressions fields = commaSeparated(tokens, expression);
  tokens.expect(")");
  if (fields.size() == 1 && !explicitRow) return fields.front();
  return share({.kind = Kind::kRow, .position = position, .arguments = std::move(fields)});
}

ExpressionPtr lambda(TokenCursor& tokens) {
  Expression node{.kind = Kind::kLambda, .position = tokens.position()};
  if (!tokens.at("(")) {
    node.names = {identifier(tokens)};
  } else if (!tokens.acceptSequence({"(", ")"})) {
    node.names = optionalColumnList(tokens);
  }
  tokens.expect("->");
  node.arguments = {expression(tokens)};
  return share(std::move(node));
}

ExpressionPtr startingWithParenthesis(TokenCursor& tokens) {
  if (tokens.at("->", tokens.pastParentheses(0))) return lambda(tokens);
  if (!atParenthesizedQuery(tokens)) return rowOrParenthesized(tokens);
  return share({.kind = Kind::kSubquery, .position = tokens.position(), .query = parenthesizedQuery(tokens)});
}

ExpressionPtr startingWithReservedWord(TokenCursor& tokens) {
  if (tokens.at("NULL")) return share(start(tokens, Kind::kNull));
  if (tokens.atAny({"TRUE", "FALSE"})) return keywordValue(tokens, Kind::kBoolean);
  if (tokens.at("CASE")) return caseExpression(tokens);
  if (tokens.at("CAST")) return cast(tokens, Kind::kCast);
  if (tokens.at("EXTRACT")) return extract(tokens);
  if (tokens.at("EXISTS")) return exists(tokens);
  if (tokens.at("GROUPING")) return grouping(tokens);
  if (tokens.atAny({"CURRENT_DATE", "CURRENT_USER", "CURRENT_CATALOG", "CURRENT_SCHEMA", "CURRENT_PATH"})) {
    return keywordValue(tokens, Kind::kCurrent);
  }
  if (tokens.atAny({"CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"})) {
    return currentTime(tokens);
  }
  if (tokens.atAny({"JSON_ARRAY", "JSON_EXISTS", "JSON_OBJECT", "JSON_QUERY", "JSON_VALUE"})) {
    return jsonCall(tokens);
  }
  tokens.mismatch("<expression>");
}

ExpressionPtr nameOrCall(TokenCursor& tokens) {
  ast::QualifiedName name{{identifier(tokens)}};
  while (!tokens.at("*", 1) && tokens.accept(".")) name.parts.push_back(identifier(tokens));
  if (tokens.at("(")) return call(tokens, std::move(name));
  if (ExpressionPtr measure = name.parts.size() == 1 ? optionalMeasure(tokens, name.parts[0]) : nullptr)
    return measure;
  return share({.kind = Kind::kName, .position = name.position(), .names = std::move(name.parts)});
}

ExpressionPtr startingWithName(TokenCursor& tokens) {
  if (tokens.at("INTERVAL") && tokens.peek(tokens.atAny({"+", "-"}, 1) ? 2 : 1).isString()) {
    return interval(tokens);
  }
  if (tokens.peek(tokens.atSequence({"DOUBLE", "PRECISION"}) ? 2 : 1).isString()) return typedLiteral(tokens);
  if (tokens.at("->", 1)) return lambda(tokens);
  if (tokens.atSequence({"ARRAY", "["})) return array(tokens);
  if (tokens.atSequence({"ROW", "("})) return rowOrParenthesized(tokens);
  if (tokens.atSequence({"TRY_CAST", "("})) return cast(tokens, Kind::kTryCast);
  if (tokens.atAny({"RUNNING", "FINAL"}) && tokens.peek(1).isName() && tokens.at("(", 2) &&
      !tokens.at("OVER", 1)) {
    std::string mode = asciiLower(tokens.advance().text);
    return call(tokens, {{identifier(tokens)}}, std::move(mode));
  }
  return nameOrCall(tokens);
}

ast::Identifier intervalFieldName(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  const std::string field = intervalField(tokens);
  return {.name = field, .spelling = field, .position = position};
}

}  // namespace

ExpressionPtr primary(TokenCursor& tokens) {
  const Token& token = tokens.peek();
  if (token.isNumber() || token.is("-")) return share(number(tokens));
  if (token.isString()) return stringLiteral(tokens);
  if (token.kind == TokenKind::kBinaryString) {
    return share({.kind = Kind::kBinary, .position = token.position, .text = binaryValue(tokens)});
  }
  if (token.is("?")) return parameter(tokens);
  if (token.is("(")) return startingWithParenthesis(tokens);
  if (ExpressionPtr special = optionalKeywordCall(tokens)) return special;
  return token.isName() ? startingWithName(tokens) : startingWithReservedWord(tokens);
}

ExpressionPtr stringLiteral(TokenCursor& tokens) {
  return share({.kind = Kind::kString, .position = tokens.position(), .text = stringValue(tokens)});
}

ExpressionPtr interval(TokenCursor& tokens) {
  Expression node{.kind = Kind::kInterval, .position = tokens.position()};
  tokens.expect("INTERVAL");
  node.negated = tokens.acceptAny({"+", "-"}) == "-";
  node.text = stringValue(tokens);
  node.names.push_back(intervalFieldName(tokens));
  if (tokens.accept("TO")) node.names.push_back(intervalFieldName(tokens));
  return share(std::move(node));
}

ExpressionPtr parameter(TokenCursor& tokens) {
  Expression node = start(tokens, Kind::kParameter);
  node.index = tokens.newParameter();
  return share(std::move(node));
}

ast::Expressions parenthesizedExpressions(TokenCursor& tokens) {
  return possiblyEmptyList(tokens, expression);
}

}  // namespace rubato::grammar
