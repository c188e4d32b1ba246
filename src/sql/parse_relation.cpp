// What follows FROM.
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::JoinType;
using ast::Relation;
using ast::RelationPtr;

RelationPtr joinedRelation(TokenCursor& tokens);

ast::Unnest unnest(TokenCursor& tokens) {
  tokens.expectSequence({"UNNEST", "("});
  ast::Unnest node{commaSeparated(tokens, expression)};
  tokens.expect(")");
  node.withOrdinality = tokens.acceptSequence({"WITH", "ORDINALITY"});
  return node;
}

RelationPtr relationPrimary(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  if (tokens.peek().isString()) return share(Relation{ast::FileReference{stringValue(tokens)}, position});
  if (tokens.at("UNNEST")) return share(Relation{unnest(tokens), position});
  if (tokens.atSequence({"TABLE", "("})) unsupported(tokens, "A table function");
  if (tokens.at("JSON_TABLE")) unsupported(tokens, "JSON_TABLE");
  const bool lateral = tokens.at("(", 1) && tokens.accept("LATERAL");
  if (lateral || atParenthesizedQuery(tokens)) {
    return share(Relation{ast::DerivedTable{parenthesizedQuery(tokens), lateral}, position});
  }
  if (tokens.accept("(")) {
    RelationPtr inner = joinedRelation(tokens);
    tokens.expect(")");
    return inner;
  }
  RelationPtr table = share(Relation{ast::TableReference{qualifiedName(tokens)}, position});
  if (tokens.at("FOR") && tokens.atAny({"TIMESTAMP", "VERSION"}, 1)) unsupported(tokens, "Time travel");
  return table;
}

RelationPtr sampledRelation(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  RelationPtr relation = relationPrimary(tokens);
  const auto atPattern = [&] { return tokens.atSequence({"MATCH_RECOGNIZE", "("}); };
  if (tokens.accept("AS") || (atAlias(tokens) && !atPattern())) {
    relation = share(
        Relation{ast::AliasedRelation{relation, identifier(tokens), optionalColumnList(tokens)}, position});
  }
  if (atPattern()) unsupported(tokens, "MATCH_RECOGNIZE");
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
  tokens.expect("USING");
  join.usingColumns = optionalColumnList(tokens);
  if (join.usingColumns.empty()) tokens.mismatch();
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

}  // namespace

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
