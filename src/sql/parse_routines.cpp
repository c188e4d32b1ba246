// Functions written in SQL, and the WITH FUNCTION and WITH SESSION before a query.
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using Step = ast::RoutineStep;

Step step(TokenCursor& tokens);

// After DECLARE.
Step declaration(TokenCursor& tokens) {
  return {"declare", commaSeparated(tokens, identifier), typeName(tokens),
          tokens.accept("DEFAULT") ? valueExpression(tokens) : nullptr};
}

std::vector<Step> steps(TokenCursor& tokens) {
  std::vector<Step> list;
  do {
    list.push_back(step(tokens));
    tokens.expect(";");
  } while (tokens.at(":", 1) || !tokens.atAny({"END", "ELSE", "ELSEIF", "WHEN", "UNTIL"}));
  return list;
}

ast::RoutineBranch block(TokenCursor& tokens) {
  ast::RoutineBranch body;
  for (; tokens.accept("DECLARE"); tokens.expect(";")) body.steps.push_back(declaration(tokens));
  if (tokens.at("END")) return body;
  for (Step& next : steps(tokens)) body.steps.push_back(std::move(next));
  return body;
}

ast::RoutineBranch conditionalBranch(TokenCursor& tokens) {
  return {expression(tokens), after(tokens, "THEN", steps)};
}

void conditional(TokenCursor& tokens, Step& node) {
  const bool isCase = node.keyword == "case";
  if (isCase) {
    if (!tokens.at("WHEN")) node.value = expression(tokens);
    tokens.expect("WHEN");
  }
  node.branches = separated(tokens, isCase ? "WHEN" : "ELSEIF", conditionalBranch);
  if (tokens.accept("ELSE")) node.branches.push_back({nullptr, steps(tokens)});
  tokens.expectSequence({"END", isCase ? "CASE" : "IF"});
}

void loop(TokenCursor& tokens, Step& node) {
  if (node.keyword == "while") {
    node.value = expression(tokens);
    tokens.expect("DO");
  }
  node.branches.push_back({nullptr, steps(tokens)});
  if (node.keyword == "repeat") node.value = after(tokens, "UNTIL", expression);
  tokens.expectSequence({"END", node.keyword == "while"  ? "WHILE"
                                : node.keyword == "loop" ? "LOOP"
                                                         : "REPEAT"});
}

Step step(TokenCursor& tokens) {
  const Nesting nesting(tokens);
  Step node;
  if (tokens.at(":", 1)) {
    node.names = {identifier(tokens)};
    tokens.expect(":");
  } else {
    node.keyword = tokens.acceptPhrase({"RETURN", "SET", "ITERATE", "LEAVE", "CASE", "IF", "BEGIN"});
  }
  if (node.keyword.empty()) {
    node.keyword = tokens.expectAny({"LOOP", "WHILE", "REPEAT"});
    loop(tokens, node);
  } else if (node.keyword == "return") {
    node.value = valueExpression(tokens);
  } else if (node.keyword == "begin") {
    node.branches.push_back(block(tokens));
    tokens.expect("END");
  } else if (node.keyword == "case" || node.keyword == "if") {
    conditional(tokens, node);
  } else {
    node.names = {identifier(tokens)};
    if (node.keyword == "set") node.value = after(tokens, "=", expression);
  }
  return node;
}

ast::RoutineParameter routineParameter(TokenCursor& tokens) {
  return {atNameBeforeType(tokens) ? std::optional(identifier(tokens)) : std::nullopt, typeName(tokens)};
}

// False if there is none.
bool characteristic(TokenCursor& tokens, ast::Routine& node) {
  if (tokens.at(":", 1)) return false;
  if (tokens.accept("LANGUAGE")) {
    node.language = identifier(tokens);
  } else if (tokens.accept("COMMENT")) {
    node.comment = stringValue(tokens);
  } else if (tokens.at("WITH")) {
    node.properties = optionalProperties(tokens);
  } else {
    std::string trait =
        tokens.acceptPhrase({"DETERMINISTIC", "NOT DETERMINISTIC", "RETURNS NULL ON NULL INPUT",
                             "CALLED ON NULL INPUT", "SECURITY DEFINER", "SECURITY INVOKER"});
    if (trait.empty()) return false;
    node.traits.push_back(std::move(trait));
  }
  return true;
}

std::string foreignBody(TokenCursor& tokens) {
  if (tokens.peek().kind != TokenKind::kDollarString) tokens.mismatch("$$");
  const std::string_view text = tokens.advance().text;
  return std::string(text.substr(2, text.size() - 4));
}

ast::SessionSetting sessionSetting(TokenCursor& tokens) {
  return {qualifiedName(tokens), after(tokens, "=", expression)};
}

ast::Routine inlineFunction(TokenCursor& tokens) { return after(tokens, "FUNCTION", routine); }

}  // namespace

std::vector<ast::RoutineParameter> routineParameters(TokenCursor& tokens) {
  return possiblyEmptyList(tokens, routineParameter);
}

ast::Routine routine(TokenCursor& tokens) {
  ast::Routine node{qualifiedName(tokens), routineParameters(tokens), after(tokens, "RETURNS", typeName)};
  while (characteristic(tokens, node)) {
  }
  if (tokens.accept("AS")) {
    node.body = foreignBody(tokens);
  } else {
    node.body = step(tokens);
  }
  return node;
}

std::shared_ptr<const ast::QueryPrelude> optionalPrelude(TokenCursor& tokens) {
  // Either word may be the name of a WITH query.
  const auto atWith = [&](std::string_view word) {
    return tokens.atSequence({"WITH", word}) && tokens.peek(2).isName();
  };
  if (!atWith("SESSION") && !atWith("FUNCTION")) return nullptr;
  const auto prelude = std::make_shared<ast::QueryPrelude>();
  if (tokens.acceptSequence({"WITH", "SESSION"})) prelude->settings = commaSeparated(tokens, sessionSetting);
  if (atWith("FUNCTION")) {
    tokens.expect("WITH");
    prelude->functions = commaSeparated(tokens, inlineFunction);
  }
  return prelude;
}

}  // namespace rubato::grammar
