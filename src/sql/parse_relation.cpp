// What follows FROM.
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::JoinType;
using ast::Relation;
using ast::RelationPtr;

ast::Unnest unnest(TokenCursor& tokens) {
  tokens.expectSequence({"UNNEST", "("});
  ast::Unnest node{commaSeparated(tokens, expression)};
  tokens.expect(")");
  node.withOrdinality = tokens.acceptSequence({"WITH", "ORDINALITY"});
  return node;
}

std::optional<ast::TablePeriod> optionalPeriod(TokenCursor& tokens) {
  if (!tokens.accept("FOR")) return std::nullopt;
  return ast::TablePeriod{
      tokens.expectAny({"VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME"}).ends_with("version"),
      tokens.expectPhrase({"AS OF", "BEFORE"}) == "before", valueExpression(tokens)};
}

bool atMatchRecognize(const TokenCursor& tokens) { return tokens.atSequence({"MATCH_RECOGNIZE", "("}); }

RelationPtr optionallyAliased(TokenCursor& tokens, RelationPtr input, SourcePosition position) {
  if (!tokens.accept("AS") && (!atAlias(tokens) || atMatchRecognize(tokens))) return input;
  return aliased(tokens, std::move(input), position);
}

RelationPtr relationPrimary(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  if (tokens.peek().isString()) return share(Relation{ast::FileReference{stringValue(tokens)}, position});
  if (tokens.at("UNNEST")) return share(Relation{unnest(tokens), position});
  if (tokens.atSequence({"TABLE", "("})) return share(Relation{tableFunction(tokens), position});
  if (tokens.at("JSON_TABLE")) return share(Relation{jsonTable(tokens), position});
  const bool lateral = tokens.at("(", 1) && tokens.accept("LATERAL");
  if (lateral || atParenthesizedQuery(tokens)) {
    return share(Relation{ast::DerivedTable{parenthesizedQuery(tokens), lateral}, position});
  }
  if (tokens.accept("(")) {
    RelationPtr inner = joinedRelation(tokens);
    tokens.expect(")");
    return inner;
  }
  return share(Relation{ast::TableReference{qualifiedName(tokens), optionalPeriod(tokens)}, position});
}

RelationPtr sampledRelation(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  RelationPtr relation = optionallyAliased(tokens, relationPrimary(tokens), position);
  if (atMatchRecognize(tokens)) {
    relation =
        optionallyAliased(tokens, share(Relation{matchRecognize(tokens, relation), position}), position);
  }
  if (!tokens.accept("TABLESAMPLE")) return relation;
  const bool bernoulli = tokens.expectAny({"BERNOULLI", "SYSTEM"}) == "bernoulli";
  tokens.expect("(");
  relation = share(Relation{ast::SampledRelation{relation, bernoulli, expression(tokens)}, position});
  tokens.expect(")");
  return relation;
}

// Takes everything up to and including JOIN.
std::optional<JoinType> optionalJoinType(TokenCursor& tokens) {
  if (tokens.accept("JOIN")) return JoinType::kInner;
  const std::optional<std::string> word = tokens.acceptAny({"CROSS", "INNER", "LEFT", "RIGHT", "FULL"});
  if (!word) return std::nullopt;
  if (word != "cross" && word != "inner") tokens.accept("OUTER");
  tokens.expect("JOIN");
  if (word == "cross") return JoinType::kCross;
  if (word == "inner") return JoinType::kInner;
  return word == "left" ? JoinType::kLeft : word == "right" ? JoinType::kRight : JoinType::kFull;
}

void joinCriteria(TokenCursor& tokens, ast::Join& join) {
  if (tokens.accept("ON")) {
    join.on = expression(tokens);
    return;
  }
  join.usingColumns = after(tokens, "USING", columnList);
}

}  // namespace

RelationPtr aliased(TokenCursor& tokens, RelationPtr input, SourcePosition position) {
  return share(Relation{
      ast::AliasedRelation{std::move(input), identifier(tokens), optionalColumnList(tokens)}, position});
}

RelationPtr joinedRelation(TokenCursor& tokens) {
  Nesting nesting(tokens);
  const SourcePosition position = tokens.position();
  RelationPtr left = sampledRelation(tokens);
  for (;; nesting.wrap()) {
    const bool natural = tokens.accept("NATURAL");
    const std::optional<JoinType> type = optionalJoinType(tokens);
    if (!type && natural) tokens.mismatch();
    if (!type) return left;
    ast::Join join{.type = *type, .left = left, .natural = natural};
    if (natural || type == JoinType::kCross) {
      join.right = sampledRelation(tokens);
    } else {
      // In a JOIN b JOIN c ON x ON y, the right side is itself a join.
      join.right = joinedRelation(tokens);
      joinCriteria(tokens, join);
    }
    left = share(Relation{std::move(join), position});
  }
}

RelationPtr fromClause(TokenCursor& tokens) {
  Nesting nesting(tokens, 0);
  const SourcePosition position = tokens.position();
  RelationPtr left = joinedRelation(tokens);
  for (; tokens.accept(","); nesting.wrap()) {
    left = share(Relation{ast::Join{.left = left, .right = joinedRelation(tokens)}, position});
  }
  return left;
}

}  // namespace rubato::grammar
