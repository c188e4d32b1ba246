// Prefix, infix and postfix operators, from the tightest to the loosest.
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::Expression;
using ast::ExpressionPtr;
using Kind = ast::ExpressionKind;

ExpressionPtr timeZone(TokenCursor& tokens) {
  return tokens.at("INTERVAL") ? interval(tokens) : stringLiteral(tokens);
}

ExpressionPtr postfixed(TokenCursor& tokens) {
  Nesting nesting(tokens, 0);
  const SourcePosition start = tokens.position();
  ExpressionPtr value = primary(tokens);
  for (;; nesting.wrap()) {
    if (tokens.accept("[")) {
      value =
          share({.kind = Kind::kSubscript, .position = start, .arguments = {value, valueExpression(tokens)}});
      tokens.expect("]");
    } else if (!tokens.at("*", 1) && tokens.accept(".")) {
      value = share(
          {.kind = Kind::kField, .position = start, .names = {identifier(tokens)}, .arguments = {value}});
    } else if (const SourcePosition at = tokens.position(); tokens.acceptSequence({"AT", "TIME"})) {
      tokens.expect("ZONE");
      value = share({.kind = Kind::kAtTimeZone, .position = at, .arguments = {value, timeZone(tokens)}});
    } else {
      return value;
    }
  }
}

ExpressionPtr signedValue(TokenCursor& tokens) {
  // The minus of a number is part of it: -2147483648 is an integer.
  const bool negate = tokens.at("-") && !tokens.peek(1).isNumber();
  if (!negate && !tokens.at("+")) return postfixed(tokens);
  const Nesting nesting(tokens);
  return share({.kind = negate ? Kind::kNegate : Kind::kUnaryPlus,
                .position = tokens.advance().position,
                .arguments = {signedValue(tokens)}});
}

using Rule = ExpressionPtr (*)(TokenCursor&);

ExpressionPtr leftAssociative(TokenCursor& tokens, TokenCursor::Spellings operators, Rule operand) {
  Nesting nesting(tokens, 0);
  ExpressionPtr left = operand(tokens);
  for (;; nesting.wrap()) {
    const SourcePosition position = tokens.position();
    const std::optional<std::string> op = tokens.acceptAny(operators);
    if (!op) return left;
    ast::Expressions arguments{left, operand(tokens)};
    left = *op == "||" ? share(impliedCall("concat", position, std::move(arguments)))
                       : share({.kind = Kind::kArithmetic,
                                .position = position,
                                .text = *op,
                                .arguments = std::move(arguments)});
  }
}

ExpressionPtr product(TokenCursor& tokens) { return leftAssociative(tokens, {"*", "/", "%"}, signedValue); }
ExpressionPtr sum(TokenCursor& tokens) { return leftAssociative(tokens, {"+", "-"}, product); }
ExpressionPtr concatenation(TokenCursor& tokens) { return leftAssociative(tokens, {"||"}, sum); }

// Each of these completes a node that has its left operand.

void comparison(TokenCursor& tokens, Expression& node) {
  const std::string_view op = tokens.advance().text;
  node.text = op == "!=" ? "<>" : op;
  if (tokens.atAny({"ALL", "ANY", "SOME"}) && atParenthesizedQuery(tokens, 1)) {
    node.kind = tokens.advance().is("ALL") ? Kind::kAll : Kind::kAny;
    node.query = parenthesizedQuery(tokens);
  } else {
    node.kind = Kind::kComparison;
    node.arguments.push_back(valueExpression(tokens));
  }
}

void isTest(TokenCursor& tokens, Expression& node) {
  tokens.expect("IS");
  node.negated = tokens.accept("NOT");
  if (tokens.accept("NULL")) {
    node.kind = Kind::kIsNull;
    return;
  }
  tokens.expectSequence({"DISTINCT", "FROM"});
  node.kind = Kind::kDistinctFrom;
  node.arguments.push_back(valueExpression(tokens));
}

void inTest(TokenCursor& tokens, Expression& node) {
  if (atParenthesizedQuery(tokens)) {
    node.kind = Kind::kInSubquery;
    node.query = parenthesizedQuery(tokens);
    return;
  }
  node.kind = Kind::kInList;
  tokens.expect("(");
  do {
    node.arguments.push_back(expression(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
}

void negatableTest(TokenCursor& tokens, Expression& node) {
  node.negated = tokens.accept("NOT");
  if (tokens.accept("IN")) {
    inTest(tokens, node);
  } else if (tokens.accept("BETWEEN")) {
    node.kind = Kind::kBetween;
    node.arguments.push_back(valueExpression(tokens));
    tokens.expect("AND");
    node.arguments.push_back(valueExpression(tokens));
  } else {
    tokens.expect("LIKE");
    node.kind = Kind::kLike;
    node.arguments.push_back(valueExpression(tokens));
    if (tokens.accept("ESCAPE")) node.arguments.push_back(valueExpression(tokens));
  }
}

// At most one test: a = b = c is an error.
ExpressionPtr predicate(TokenCursor& tokens) {
  Nesting nesting(tokens, 0);
  ExpressionPtr value = concatenation(tokens);
  const bool compares = tokens.atAny({"=", "<>", "!=", "<", "<=", ">", ">="});
  if (!compares && !tokens.atAny({"IS", "NOT", "IN", "BETWEEN", "LIKE"})) return value;
  Expression node{.position = tokens.position(), .arguments = {std::move(value)}};
  if (compares) {
    comparison(tokens, node);
  } else if (tokens.at("IS")) {
    isTest(tokens, node);
  } else {
    negatableTest(tokens, node);
  }
  nesting.wrap();
  return share(std::move(node));
}

ExpressionPtr negation(TokenCursor& tokens) {
  if (!tokens.at("NOT")) return predicate(tokens);
  const Nesting nesting(tokens);
  return share({.kind = Kind::kNot, .position = tokens.advance().position, .arguments = {negation(tokens)}});
}

// One node, however long the chain.
ExpressionPtr connective(TokenCursor& tokens, std::string_view keyword, Kind kind, Rule operand) {
  Nesting nesting(tokens, 0);
  const SourcePosition start = tokens.position();
  ExpressionPtr first = operand(tokens);
  if (!tokens.accept(keyword)) return first;
  ast::Expressions operands{std::move(first)};
  do {
    operands.push_back(operand(tokens));
  } while (tokens.accept(keyword));
  nesting.wrap();
  return share({.kind = kind, .position = start, .arguments = std::move(operands)});
}

ExpressionPtr conjunction(TokenCursor& tokens) { return connective(tokens, "AND", Kind::kAnd, negation); }

}  // namespace

ExpressionPtr expression(TokenCursor& tokens) {
  const Nesting nesting(tokens);
  return connective(tokens, "OR", Kind::kOr, conjunction);
}

ExpressionPtr valueExpression(TokenCursor& tokens) {
  const Nesting nesting(tokens);
  return concatenation(tokens);
}

}  // namespace rubato::grammar
