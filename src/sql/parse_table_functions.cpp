// TABLE(f(...)).
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

bool atArgumentAlias(const TokenCursor& tokens) {
  return tokens.peek().isName() && !tokens.atSequence({"COPARTITION", "("}) &&
         !tokens.atAny({"BY", "WHEN"}, 1);
}

ast::RelationPtr argumentRelation(TokenCursor& tokens) {
  ast::Relation relation{.position = tokens.advance().position};
  if (tokens.peek(1).isName()) {
    relation.node = ast::TableReference{parenthesized(tokens, qualifiedName)};
  } else {
    relation.node = ast::DerivedTable{parenthesizedQuery(tokens)};
  }
  ast::RelationPtr table = share(std::move(relation));
  return tokens.accept("AS") || atArgumentAlias(tokens) ? aliased(tokens, table, table->position) : table;
}

ast::TableArgument tableArgument(TokenCursor& tokens) {
  ast::TableArgument node{argumentRelation(tokens)};
  if (!tokens.acceptPhrase({"PARTITION BY"}).empty()) {
    node.partitionBy =
        tokens.at("(") ? parenthesizedExpressions(tokens) : ast::Expressions{expression(tokens)};
  }
  node.whenEmpty = tokens.acceptPhrase({"PRUNE", "KEEP"});
  if (!node.whenEmpty.empty()) tokens.expectSequence({"WHEN", "EMPTY"});
  if (!tokens.acceptPhrase({"ORDER BY"}).empty()) {
    node.orderBy = tokens.at("(") ? parenthesizedList(tokens, sortItem) : std::vector{sortItem(tokens)};
  }
  return node;
}

ast::DescriptorField descriptorField(TokenCursor& tokens) {
  return {identifier(tokens), tokens.peek().isName() ? std::optional(typeName(tokens)) : std::nullopt};
}

ast::TableFunctionArgument argument(TokenCursor& tokens) {
  ast::TableFunctionArgument node{optionalArgumentName(tokens)};
  if (tokens.at("TABLE")) {
    node.value = tableArgument(tokens);
  } else if (tokens.at("(", 1) && tokens.accept("DESCRIPTOR")) {
    node.value = ast::Descriptor{parenthesizedList(tokens, descriptorField)};
  } else if (tokens.acceptSequence({"CAST", "(", "NULL", "AS", "DESCRIPTOR", ")"})) {
    node.value = ast::Descriptor{};
  } else {
    node.value = expression(tokens);
  }
  return node;
}

std::vector<ast::QualifiedName> copartition(TokenCursor& tokens) {
  tokens.expect("(");
  std::vector<ast::QualifiedName> tables = commaSeparated(tokens, qualifiedName);
  if (tables.size() < 2) tokens.mismatch();
  tokens.expect(")");
  return tables;
}

}  // namespace

std::shared_ptr<const ast::TableFunction> tableFunction(TokenCursor& tokens) {
  tokens.expectSequence({"TABLE", "("});
  ast::TableFunction node{qualifiedName(tokens)};
  tokens.expect("(");
  if (!tokens.at(")")) node.arguments = commaSeparated(tokens, argument);
  node.copartitions = listAfter(tokens, "COPARTITION", copartition);
  tokens.expectSequence({")", ")"});
  return std::make_shared<ast::TableFunction>(std::move(node));
}

}  // namespace rubato::grammar
