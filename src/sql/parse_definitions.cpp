// CREATE, DROP, ALTER and COMMENT.
#include "base/text.h"
#include "sql/statement_rules.h"

namespace rubato::grammar {
namespace {

using enum ast::ObjectKind;

bool ifExists(TokenCursor& tokens) { return tokens.acceptSequence({"IF", "EXISTS"}); }

bool ifNotExists(TokenCursor& tokens) {
  return tokens.at("NOT", 1) && !tokens.acceptPhrase({"IF NOT EXISTS"}).empty();
}

bool orReplace(const Opening& opening) { return opening.keywords.starts_with("CREATE OR"); }

template <typename Create>
void refuseReplacingIfAbsent(const Create& node) {
  if (!node.orReplace || !node.ifNotExists) return;
  failAt(node.name.position(), ErrorCode::kSyntaxError,
         "'OR REPLACE' and 'IF NOT EXISTS' clauses can not be used together");
}

std::optional<ast::Principal> optionalOwner(TokenCursor& tokens) {
  return optionalAfter(tokens, "AUTHORIZATION", principal);
}

StatementNode createCatalog(TokenCursor& tokens, Opening&) {
  const bool ifAbsent = ifNotExists(tokens);
  return ast::CreateCatalog{identifier(tokens),
                            ifAbsent,
                            after(tokens, "USING", identifier),
                            optionalComment(tokens),
                            optionalOwner(tokens),
                            optionalProperties(tokens)};
}

StatementNode createSchema(TokenCursor& tokens, Opening&) {
  const bool ifAbsent = ifNotExists(tokens);
  return ast::CreateSchema{qualifiedName(tokens), ifAbsent, optionalOwner(tokens),
                           optionalProperties(tokens)};
}

ast::ColumnDefinition columnDefinition(TokenCursor& tokens, ast::Identifier name) {
  return {std::move(name),
          typeName(tokens),
          tokens.accept("DEFAULT") ? valueExpression(tokens) : nullptr,
          !tokens.acceptPhrase({"NOT NULL"}).empty(),
          optionalComment(tokens),
          optionalProperties(tokens)};
}

ast::ColumnDefinition tableElement(TokenCursor& tokens) {
  if (!tokens.accept("LIKE")) return columnDefinition(tokens, identifier(tokens));
  return {.like = qualifiedName(tokens),
          .includingProperties =
              tokens.acceptPhrase({"INCLUDING PROPERTIES", "EXCLUDING PROPERTIES"}).starts_with("including")};
}

StatementNode createTable(TokenCursor& tokens, Opening& opening) {
  const bool ifAbsent = ifNotExists(tokens);
  ast::CreateTable node{qualifiedName(tokens), orReplace(opening), ifAbsent};
  refuseReplacingIfAbsent(node);
  if (tokens.at("(") && !tokens.atAny({",", ")"}, 2)) {
    node.columns = parenthesizedList(tokens, tableElement);
  } else {
    node.columnAliases = optionalColumnList(tokens);
  }
  node.comment = optionalComment(tokens);
  node.properties = optionalProperties(tokens);
  if (!node.columns.empty()) return node;
  node.query = after(tokens, "AS", query);
  node.withData = tokens.acceptPhrase({"WITH DATA", "WITH NO DATA"}) != "with no data";
  return node;
}

StatementNode createView(TokenCursor& tokens, Opening& opening) {
  ast::CreateView node{qualifiedName(tokens), orReplace(opening), optionalComment(tokens)};
  if (tokens.accept("SECURITY")) node.security = tokens.expectAny({"DEFINER", "INVOKER"});
  node.properties = optionalProperties(tokens);
  tokens.expect("AS");
  const Token& first = tokens.peek();
  node.query = query(tokens);
  node.sql = tokens.textSince(first);
  return node;
}

StatementNode createMaterializedView(TokenCursor& tokens, Opening& opening) {
  const bool ifAbsent = ifNotExists(tokens);
  ast::CreateMaterializedView node{qualifiedName(tokens), orReplace(opening), ifAbsent};
  refuseReplacingIfAbsent(node);
  if (!tokens.acceptPhrase({"GRACE PERIOD"}).empty()) node.gracePeriod = interval(tokens);
  if (!tokens.acceptPhrase({"WHEN STALE"}).empty()) node.whenStale = tokens.expectAny({"INLINE", "FAIL"});
  node.comment = optionalComment(tokens);
  node.properties = optionalProperties(tokens);
  node.query = after(tokens, "AS", query);
  return node;
}

StatementNode createFunction(TokenCursor& tokens, Opening& opening) {
  return ast::CreateFunction{orReplace(opening), routine(tokens)};
}

StatementNode drop(TokenCursor& tokens, Opening& opening) {
  const ast::ObjectKind kind = opening.kind;
  const bool ifPresent = ifExists(tokens);
  ast::QualifiedName name =
      kind == kCatalog || kind == kRole ? ast::QualifiedName{{identifier(tokens)}} : qualifiedName(tokens);
  const bool cascade =
      (kind == kCatalog || kind == kSchema) && tokens.acceptAny({"CASCADE", "RESTRICT"}) == "cascade";
  if (kind == kSchema) return ast::DropSchema{std::move(name), ifPresent, cascade};
  if (kind == kTable) return ast::DropTable{std::move(name), ifPresent};
  if (kind == kView) return ast::DropView{std::move(name), ifPresent};
  ast::DropObject node{kind, std::move(name), ifPresent, cascade};
  if (kind == kFunction && tokens.at("(")) node.parameters = routineParameters(tokens);
  if (kind == kRole) node.catalog = optionalAfter(tokens, "IN", identifier);
  return node;
}

ast::AddColumn addColumn(TokenCursor& tokens, ast::AlterTarget target) {
  ast::AddColumn node{std::move(target), ifNotExists(tokens), qualifiedName(tokens).parts};
  node.column = columnDefinition(tokens, node.parents.back());
  node.parents.pop_back();
  node.place = tokens.acceptPhrase({"FIRST", "LAST", "AFTER"});
  if (node.place == "after") node.after = identifier(tokens);
  return node;
}

ast::AlterColumn alterColumn(TokenCursor& tokens, ast::AlterTarget target) {
  ast::AlterColumn node{
      std::move(target), qualifiedName(tokens),
      tokens.expectPhrase({"SET DATA TYPE", "SET DEFAULT", "DROP DEFAULT", "SET NOT NULL", "DROP NOT NULL"})};
  if (node.action == "set data type") node.type = typeName(tokens);
  if (node.action == "set default") node.defaultValue = valueExpression(tokens);
  return node;
}

std::string alterAction(TokenCursor& tokens, ast::ObjectKind kind) {
  if (kind == kSchema) return tokens.expectPhrase({"RENAME TO", "SET AUTHORIZATION"});
  if (kind == kView) return tokens.expectPhrase({"RENAME TO", "SET AUTHORIZATION", "REFRESH"});
  if (kind == kMaterializedView) {
    return tokens.expectPhrase({"RENAME TO", "SET AUTHORIZATION", "SET PROPERTIES"});
  }
  return tokens.expectPhrase({"RENAME TO", "SET AUTHORIZATION", "SET PROPERTIES", "ADD COLUMN", "DROP COLUMN",
                              "RENAME COLUMN", "ALTER COLUMN", "EXECUTE"});
}

StatementNode alter(TokenCursor& tokens, Opening& opening) {
  ast::AlterTarget target{opening.kind, opening.kind != kSchema && ifExists(tokens), qualifiedName(tokens)};
  const std::string action = alterAction(tokens, target.kind);
  opening.keywords += " " + asciiUpper(action);
  if (action == "rename to") {
    return ast::Rename{std::move(target), opening.kind == kSchema ? ast::QualifiedName{{identifier(tokens)}}
                                                                  : qualifiedName(tokens)};
  }
  if (action == "set authorization") return ast::SetOwner{std::move(target), principal(tokens)};
  if (action == "set properties") {
    return ast::SetProperties{std::move(target), tokens.at("(") ? parenthesizedList(tokens, property)
                                                                : commaSeparated(tokens, property)};
  }
  if (action == "refresh") return ast::RefreshView{false, std::move(target.name)};
  if (action == "execute") return tableExecute(tokens, std::move(target));
  if (action == "add column") return addColumn(tokens, std::move(target));
  if (action == "alter column") return alterColumn(tokens, std::move(target));
  if (action == "drop column")
    return ast::DropColumn{std::move(target), ifExists(tokens), qualifiedName(tokens)};
  return ast::RenameColumn{std::move(target), ifExists(tokens), qualifiedName(tokens),
                           after(tokens, "TO", identifier)};
}

StatementNode comment(TokenCursor& tokens, Opening& opening) {
  ast::Comment node{opening.kind, qualifiedName(tokens)};
  tokens.expect("IS");
  if (!tokens.accept("NULL")) node.text = stringValue(tokens);
  return node;
}

constexpr StatementRule kRules[] = {
    {"CREATE CATALOG", createCatalog},
    {"CREATE SCHEMA", createSchema},
    {"CREATE TABLE", createTable},
    {"CREATE OR REPLACE TABLE", createTable},
    {"CREATE VIEW", createView},
    {"CREATE OR REPLACE VIEW", createView},
    {"CREATE MATERIALIZED VIEW", createMaterializedView},
    {"CREATE OR REPLACE MATERIALIZED VIEW", createMaterializedView},
    {"CREATE FUNCTION", createFunction},
    {"CREATE OR REPLACE FUNCTION", createFunction},
    {"DROP CATALOG", drop, kCatalog},
    {"DROP SCHEMA", drop, kSchema},
    {"DROP TABLE", drop, kTable},
    {"DROP VIEW", drop, kView},
    {"DROP MATERIALIZED VIEW", drop, kMaterializedView},
    {"DROP FUNCTION", drop, kFunction},
    {"DROP ROLE", drop, kRole},
    {"ALTER SCHEMA", alter, kSchema},
    {"ALTER TABLE", alter, kTable},
    {"ALTER VIEW", alter, kView},
    {"ALTER MATERIALIZED VIEW", alter, kMaterializedView},
    {"COMMENT ON TABLE", comment, kTable},
    {"COMMENT ON VIEW", comment, kView},
    {"COMMENT ON COLUMN", comment, kColumn},
};

}  // namespace

std::span<const StatementRule> definitionRules() { return kRules; }

}  // namespace rubato::grammar
