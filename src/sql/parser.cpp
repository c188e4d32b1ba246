// The entry points, and the statements about the session and metadata.
#include "sql/parser.h"

#include "base/text.h"
#include "sql/limits.h"
#include "sql/statement_rules.h"

namespace rubato {
namespace {

using namespace grammar;

ast::Statement statement(TokenCursor& tokens);

StatementNode explain(TokenCursor& tokens, Opening&) {
  ast::Explain node{.analyze = tokens.accept("ANALYZE")};
  node.verbose = node.analyze && tokens.accept("VERBOSE");
  if (tokens.atAny({"TYPE", "FORMAT"}, 1) && tokens.accept("(")) {
    do {
      const bool isType = tokens.expectAny({"TYPE", "FORMAT"}) == "type";
      const std::string value(isType ? tokens.expectAny({"LOGICAL", "DISTRIBUTED", "VALIDATE", "IO"})
                                     : tokens.expectAny({"TEXT", "GRAPHVIZ", "JSON"}));
      // The first of a kind holds.
      if (std::string& option = isType ? node.type : node.format; option.empty()) option = value;
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  const Nesting nesting(tokens, kQueryNesting);
  node.statement = std::make_shared<ast::Statement>(statement(tokens));
  return node;
}

ast::QualifiedName schemaName(TokenCursor& tokens) {
  ast::QualifiedName name{{identifier(tokens)}};
  if (tokens.accept(".")) name.parts.push_back(identifier(tokens));
  return name;
}

StatementNode use(TokenCursor& tokens, Opening&) { return ast::Use{schemaName(tokens)}; }

StatementNode setSession(TokenCursor& tokens, Opening& opening) {
  if (tokens.atAny({"=", "."}, 1) || !tokens.accept("AUTHORIZATION")) {
    return ast::SetSession{qualifiedName(tokens), after(tokens, "=", expression)};
  }
  opening.keywords += " AUTHORIZATION";
  return ast::SessionAuthorization{tokens.peek().isString() ? stringValue(tokens)
                                                            : identifier(tokens).spelling};
}

StatementNode resetSession(TokenCursor& tokens, Opening& opening) {
  if (tokens.at(".", 1) || !tokens.accept("AUTHORIZATION")) return ast::ResetSession{qualifiedName(tokens)};
  opening.keywords += " AUTHORIZATION";
  return ast::SessionAuthorization{};
}

StatementNode setTimeZone(TokenCursor& tokens, Opening&) {
  return ast::SetTimeZone{tokens.accept("LOCAL") ? nullptr : expression(tokens)};
}

StatementNode setPath(TokenCursor& tokens, Opening&) {
  return ast::SetPath{commaSeparated(tokens, schemaName)};
}

std::string transactionMode(TokenCursor& tokens) {
  return tokens.expectPhrase({"READ ONLY", "READ WRITE", "ISOLATION LEVEL READ UNCOMMITTED",
                              "ISOLATION LEVEL READ COMMITTED", "ISOLATION LEVEL REPEATABLE READ",
                              "ISOLATION LEVEL SERIALIZABLE"});
}

StatementNode transaction(TokenCursor& tokens, Opening& opening) {
  ast::Transaction node{asciiLower(opening.keywords)};
  if (node.action != "start transaction") {
    tokens.accept("WORK");
  } else if (tokens.peek().isName()) {
    node.modes = commaSeparated(tokens, transactionMode);
  }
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

template <ast::Show::Subject subject>
StatementNode show(TokenCursor& tokens, Opening&) {
  using enum ast::Show::Subject;
  ast::Show node{subject};
  if (subject == kColumns) {
    tokens.expectAny({"FROM", "IN"});
    node = columnsOf(tokens);
  } else if (subject != kCatalogs && subject != kSession && tokens.acceptAny({"FROM", "IN"})) {
    node.source = subject == kSchemas ? ast::QualifiedName{{identifier(tokens)}} : qualifiedName(tokens);
  }
  if (tokens.accept("LIKE")) {
    node.pattern = stringValue(tokens);
    if (tokens.accept("ESCAPE")) node.escape = stringValue(tokens);
  }
  return node;
}

StatementNode showCreate(TokenCursor& tokens, Opening& opening) {
  return ast::ShowCreate{opening.kind, qualifiedName(tokens)};
}

StatementNode showStats(TokenCursor& tokens, Opening&) {
  tokens.expect("FOR");
  return tokens.at("(") ? ast::ShowStats{parenthesizedQuery(tokens)} : ast::ShowStats{qualifiedName(tokens)};
}

StatementNode describe(TokenCursor& tokens, Opening& opening) {
  if (!tokens.atAny({"INPUT", "OUTPUT"}) || !tokens.peek(1).isName()) {
    opening.keywords = "SHOW COLUMNS";
    return columnsOf(tokens);
  }
  const bool input = tokens.advance().is("INPUT");
  opening.keywords = input ? "DESCRIBE INPUT" : "DESCRIBE OUTPUT";
  return ast::DescribePrepared{identifier(tokens), input};
}

StatementNode prepare(TokenCursor& tokens, Opening&) {
  ast::Prepare node{identifier(tokens)};
  tokens.expect("FROM");
  const Token& first = tokens.peek();
  if (tokens.atAny({"PREPARE", "EXECUTE", "DEALLOCATE"})) {
    failAt(first.position, ErrorCode::kNotSupported, "A prepared statement that is {} is not supported",
           asciiUpper(first.text));
  }
  statement(tokens);
  node.sql = tokens.textSince(first);
  return node;
}

StatementNode execute(TokenCursor& tokens, Opening&) {
  if (tokens.peek(1).isString() && tokens.accept("IMMEDIATE")) {
    return ast::ExecuteImmediate{stringValue(tokens), listAfter(tokens, "USING", expression)};
  }
  return ast::Execute{identifier(tokens), listAfter(tokens, "USING", expression)};
}

StatementNode deallocate(TokenCursor& tokens, Opening&) { return ast::Deallocate{identifier(tokens)}; }

constexpr StatementRule kSessionRules[] = {
    {"EXPLAIN", explain},
    {"USE", use},
    {"SET SESSION", setSession},
    {"RESET SESSION", resetSession},
    {"SET TIME ZONE", setTimeZone},
    {"SET PATH", setPath},
    {"START TRANSACTION", transaction},
    {"COMMIT", transaction},
    {"ROLLBACK", transaction},
    {"PREPARE", prepare},
    {"EXECUTE", execute},
    {"DEALLOCATE PREPARE", deallocate},
    {"DESCRIBE", describe},
    {"DESC", describe},
    {"SHOW CATALOGS", show<ast::Show::Subject::kCatalogs>},
    {"SHOW SCHEMAS", show<ast::Show::Subject::kSchemas>},
    {"SHOW TABLES", show<ast::Show::Subject::kTables>},
    {"SHOW COLUMNS", show<ast::Show::Subject::kColumns>},
    {"SHOW SESSION", show<ast::Show::Subject::kSession>},
    {"SHOW FUNCTIONS", show<ast::Show::Subject::kFunctions>},
    {"SHOW CREATE SCHEMA", showCreate, ast::ObjectKind::kSchema},
    {"SHOW CREATE TABLE", showCreate, ast::ObjectKind::kTable},
    {"SHOW CREATE VIEW", showCreate, ast::ObjectKind::kView},
    {"SHOW CREATE MATERIALIZED VIEW", showCreate, ast::ObjectKind::kMaterializedView},
    {"SHOW CREATE FUNCTION", showCreate, ast::ObjectKind::kFunction},
    {"SHOW STATS", showStats},
};

// Takes the keywords of a rule; nothing, for a query.
std::optional<StatementRule> openingRule(TokenCursor& tokens) {
  std::vector<StatementRule> rules;
  for (const auto family :
       {std::span<const StatementRule>(kSessionRules), definitionRules(), changeRules(), accessRules()}) {
    rules.insert(rules.end(), family.begin(), family.end());
  }
  std::vector<std::string_view> phrases(rules.size());
  std::ranges::transform(rules, phrases.begin(), &StatementRule::keywords);
  const std::optional<size_t> index = tokens.choosePhrase(phrases);
  return index ? std::optional(rules[*index]) : std::nullopt;
}

ast::Statement statement(TokenCursor& tokens) {
  ast::Statement parsed{.position = tokens.position(), .name = "SELECT"};
  if (const std::optional<StatementRule> rule = openingRule(tokens)) {
    Opening opening{std::string(rule->keywords), rule->kind};
    parsed.node = rule->parse(tokens, opening);
    parsed.name = std::move(opening.keywords);
  } else {
    parsed.node = query(tokens);
  }
  if (!std::holds_alternative<ast::Prepare>(parsed.node)) parsed.parameterCount = tokens.parameterCount();
  return parsed;
}

// Follows the BEGIN ... END of routines, whose semicolons do not end a statement.
class RoutineBlocks {
 public:
  void see(const Token& token) {
    sawFunction_ = sawFunction_ || token.is("FUNCTION");
    inRoutine_ = inRoutine_ || (sawFunction_ && previous_.is(")") && token.is("RETURNS"));
    if (inRoutine_ && (token.is("BEGIN") || (token.is("CASE") && !previous_.is("END")))) ++depth_;
    if (inRoutine_ && token.is("END")) --depth_;
    // The starts of these are not counted, as some are also functions.
    const bool uncounted = token.is("IF") || token.is("LOOP") || token.is("WHILE") || token.is("REPEAT");
    if (inRoutine_ && previous_.is("END") && uncounted) ++depth_;
    previous_ = token;
  }

  bool open() const { return depth_ > 0; }

 private:
  Token previous_;
  bool sawFunction_ = false;
  bool inRoutine_ = false;
  int64_t depth_ = 0;
};

}  // namespace

ast::Statement parseStatement(std::string_view sql) {
  if (sql.size() > kMaxStatementBytes) {
    fail(ErrorCode::kQueryTextTooLarge, "Query text length ({}) exceeds the maximum length ({})", sql.size(),
         kMaxStatementBytes);
  }
  TokenCursor tokens(sql);
  ast::Statement parsed = statement(tokens);
  tokens.expectEnd();
  return parsed;
}

Script splitStatements(std::string_view text) {
  Script script;
  Lexer lexer(text);
  RoutineBlocks blocks;
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    std::string_view& current = script.unfinished;
    blocks.see(token);
    if (!token.is(";") || blocks.open()) {
      current = {current.empty() ? token.text.begin() : current.begin(), token.text.end()};
    } else if (!current.empty()) {
      script.statements.push_back(current);
      current = {};
      blocks = {};
    }
  }
  // The shell appends to it, so what follows the last token matters.
  if (!script.unfinished.empty()) script.unfinished = {script.unfinished.begin(), text.end()};
  return script;
}

}  // namespace rubato
