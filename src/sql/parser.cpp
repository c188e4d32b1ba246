// Statements, and the entry points.
#include "sql/parser.h"

#include "base/text.h"
#include "sql/grammar.h"
#include "sql/limits.h"

namespace rubato {
namespace {

using namespace grammar;
using StatementNode = decltype(ast::Statement::node);

ast::Statement statement(TokenCursor& tokens);

// Names the statement by its keywords so far, and the next.
[[noreturn]] void unsupportedStatement(const TokenCursor& tokens, std::string_view prefix = {}) {
  unsupported(tokens, std::string(prefix) + asciiUpper(tokens.peek().text));
}

ast::Explain explain(TokenCursor& tokens) {
  ast::Explain node{.analyze = tokens.accept("ANALYZE")};
  if (node.analyze) {
    node.verbose = tokens.accept("VERBOSE");
  } else if (tokens.atAny({"TYPE", "FORMAT"}, 1) && tokens.accept("(")) {
    do {
      if (tokens.expectAny({"TYPE", "FORMAT"}) == "type") {
        node.type = tokens.expectAny({"LOGICAL", "DISTRIBUTED", "VALIDATE", "IO"});
      } else {
        node.format = tokens.expectAny({"TEXT", "GRAPHVIZ", "JSON"});
      }
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  const Nesting nesting(tokens, kQueryNesting);
  node.statement = std::make_shared<ast::Statement>(statement(tokens));
  return node;
}

ast::Use use(TokenCursor& tokens) {
  ast::Use node{{{identifier(tokens)}}};
  if (tokens.accept(".")) node.schema.parts.push_back(identifier(tokens));
  return node;
}

ast::SetSession set(TokenCursor& tokens) {
  if (tokens.atAny({"PATH", "ROLE", "TIME"})) unsupportedStatement(tokens, "SET ");
  tokens.expect("SESSION");
  ast::SetSession node{qualifiedName(tokens)};
  tokens.expect("=");
  node.value = expression(tokens);
  return node;
}

ast::Show columnsOf(TokenCursor& tokens) {
  ast::Show node{.subject = ast::Show::Subject::kColumns};
  if (tokens.peek().isString()) {
    node.path = stringValue(tokens);
  } else {
    node.source = qualifiedName(tokens);
  }
  return node;
}

ast::Show show(TokenCursor& tokens) {
  using Subject = ast::Show::Subject;
  if (tokens.atAny({"CREATE", "CURRENT", "GRANTS", "ROLE", "ROLES", "STATS"})) {
    unsupportedStatement(tokens, "SHOW ");
  }
  ast::Show node;
  if (tokens.accept("CATALOGS")) {
    node.subject = Subject::kCatalogs;
  } else if (tokens.accept("SESSION")) {
    node.subject = Subject::kSession;
  } else if (tokens.accept("COLUMNS")) {
    tokens.expectAny({"FROM", "IN"});
    node = columnsOf(tokens);
  } else if (tokens.accept("SCHEMAS")) {
    node.subject = Subject::kSchemas;
    if (tokens.acceptAny({"FROM", "IN"})) node.source = ast::QualifiedName{{identifier(tokens)}};
  } else {
    node.subject =
        tokens.expectAny({"TABLES", "FUNCTIONS"}) == "tables" ? Subject::kTables : Subject::kFunctions;
    if (tokens.acceptAny({"FROM", "IN"})) node.source = qualifiedName(tokens);
  }
  if (tokens.accept("LIKE")) {
    node.pattern = stringValue(tokens);
    if (tokens.accept("ESCAPE")) node.escape = stringValue(tokens);
  }
  return node;
}

StatementNode describe(TokenCursor& tokens) {
  if (!tokens.atAny({"INPUT", "OUTPUT"}) || !tokens.peek(1).isName()) return columnsOf(tokens);
  const bool input = tokens.advance().is("INPUT");
  return ast::DescribePrepared{identifier(tokens), input};
}

ast::Property property(TokenCursor& tokens) {
  ast::Property node{identifier(tokens)};
  tokens.expect("=");
  if (!tokens.accept("DEFAULT")) node.value = expression(tokens);
  return node;
}

std::vector<ast::Property> optionalProperties(TokenCursor& tokens) {
  if (!tokens.accept("WITH")) return {};
  tokens.expect("(");
  std::vector<ast::Property> properties = commaSeparated(tokens, property);
  tokens.expect(")");
  return properties;
}

// No catalog stores comments.
void skipComment(TokenCursor& tokens) {
  if (tokens.accept("COMMENT")) stringValue(tokens);
}

ast::ColumnDefinition columnDefinition(TokenCursor& tokens) {
  if (tokens.at("LIKE")) unsupported(tokens, "CREATE TABLE with LIKE");
  ast::ColumnDefinition column{identifier(tokens), typeName(tokens), nullptr,
                               tokens.acceptSequence({"NOT", "NULL"})};
  skipComment(tokens);
  return column;
}

ast::CreateTable createTable(TokenCursor& tokens) {
  const bool ifNotExists = tokens.acceptSequence({"IF", "NOT", "EXISTS"});
  ast::CreateTable node{.name = qualifiedName(tokens), .ifNotExists = ifNotExists};
  if (!tokens.atAny({",", ")"}, 2) && tokens.accept("(")) {
    node.columns = commaSeparated(tokens, columnDefinition);
    tokens.expect(")");
  } else {
    node.columnAliases = optionalColumnList(tokens);
  }
  skipComment(tokens);
  node.properties = optionalProperties(tokens);
  if (!node.columns.empty()) return node;
  tokens.expect("AS");
  node.query = query(tokens);
  if (tokens.accept("WITH")) {
    node.withData = !tokens.accept("NO");
    tokens.expect("DATA");
  }
  return node;
}

void refuseOtherObjects(const TokenCursor& tokens, std::string_view verb) {
  if (tokens.atAny({"CATALOG", "FUNCTION", "ROLE", "VIEW"})) unsupportedStatement(tokens, verb);
  if (tokens.at("MATERIALIZED")) unsupported(tokens, std::string(verb) + "MATERIALIZED VIEW");
}

StatementNode create(TokenCursor& tokens) {
  if (tokens.atSequence({"OR", "REPLACE"})) unsupported(tokens, "CREATE OR REPLACE");
  refuseOtherObjects(tokens, "CREATE ");
  if (tokens.expectAny({"SCHEMA", "TABLE"}) == "table") return createTable(tokens);
  const bool ifNotExists = tokens.acceptSequence({"IF", "NOT", "EXISTS"});
  return ast::CreateSchema{qualifiedName(tokens), ifNotExists, {}, optionalProperties(tokens)};
}

StatementNode drop(TokenCursor& tokens) {
  refuseOtherObjects(tokens, "DROP ");
  const bool table = tokens.expectAny({"SCHEMA", "TABLE"}) == "table";
  const bool ifExists = tokens.acceptSequence({"IF", "EXISTS"});
  if (table) return ast::DropTable{qualifiedName(tokens), ifExists};
  return ast::DropSchema{qualifiedName(tokens), ifExists,
                         tokens.acceptAny({"CASCADE", "RESTRICT"}) == "cascade"};
}

ast::Insert insert(TokenCursor& tokens) {
  tokens.expect("INTO");
  ast::Insert node{.table = qualifiedName(tokens)};
  if (!atParenthesizedQuery(tokens)) node.columns = optionalColumnList(tokens);
  node.query = query(tokens);
  return node;
}

ast::Prepare prepare(TokenCursor& tokens) {
  ast::Prepare node{identifier(tokens)};
  tokens.expect("FROM");
  node.sql = tokens.rest();
  if (tokens.atAny({"PREPARE", "EXECUTE", "DEALLOCATE"})) {
    unsupportedStatement(tokens, "A prepared statement that is ");
  }
  statement(tokens);
  return node;
}

ast::Expressions optionalUsing(TokenCursor& tokens) {
  return tokens.accept("USING") ? commaSeparated(tokens, expression) : ast::Expressions();
}

StatementNode execute(TokenCursor& tokens) {
  if (tokens.peek(1).isString() && tokens.accept("IMMEDIATE")) {
    return ast::ExecuteImmediate{stringValue(tokens), optionalUsing(tokens)};
  }
  return ast::Execute{identifier(tokens), optionalUsing(tokens)};
}

StatementNode statementNode(TokenCursor& tokens) {
  if (tokens.accept("EXPLAIN")) return explain(tokens);
  if (tokens.accept("USE")) return use(tokens);
  if (tokens.accept("SET")) return set(tokens);
  if (tokens.accept("SHOW")) return show(tokens);
  if (tokens.acceptAny({"DESCRIBE", "DESC"})) return describe(tokens);
  if (tokens.accept("CREATE")) return create(tokens);
  if (tokens.accept("DROP")) return drop(tokens);
  if (tokens.accept("INSERT")) return insert(tokens);
  if (tokens.accept("PREPARE")) return prepare(tokens);
  if (tokens.accept("EXECUTE")) return execute(tokens);
  if (tokens.accept("RESET")) {
    tokens.expect("SESSION");
    return ast::ResetSession{qualifiedName(tokens)};
  }
  if (tokens.accept("DEALLOCATE")) {
    tokens.expect("PREPARE");
    return ast::Deallocate{identifier(tokens)};
  }
  if (tokens.atSequence({"START", "TRANSACTION"})) unsupported(tokens, "START TRANSACTION");
  if (tokens.atAny({"ALTER", "ANALYZE", "CALL", "COMMENT", "COMMIT", "DELETE", "DENY", "GRANT", "MERGE",
                    "REFRESH", "REVOKE", "ROLLBACK", "TRUNCATE", "UPDATE"})) {
    unsupportedStatement(tokens);
  }
  return query(tokens);
}

ast::Statement statement(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  ast::Statement parsed{statementNode(tokens), position};
  if (!std::holds_alternative<ast::Prepare>(parsed.node)) parsed.parameterCount = tokens.parameterCount();
  return parsed;
}

}  // namespace

ast::Statement parseStatement(std::string_view sql) {
  TokenCursor tokens(sql);
  ast::Statement parsed = statement(tokens);
  tokens.expectEnd();
  return parsed;
}

Script splitStatements(std::string_view text) {
  Script script;
  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    std::string_view& current = script.unfinished;
    if (!token.is(";")) {
      current = {current.empty() ? token.text.begin() : current.begin(), token.text.end()};
    } else if (!current.empty()) {
      script.statements.push_back(current);
      current = {};
    }
  }
  // The shell appends to it, so what follows the last token matters.
  if (!script.unfinished.empty()) script.unfinished = {script.unfinished.begin(), text.end()};
  return script;
}

}  // namespace rubato
