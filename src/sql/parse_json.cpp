// The functions of SQL/JSON, and JSON_TABLE.
#include "base/text.h"
#include "sql/grammar.h"
#include "sql/json_syntax.h"

namespace rubato::grammar {
namespace {

using ast::JsonBehavior;
using ast::JsonClauses;
using ast::JsonFormat;

// In the order of JsonBehavior.
constexpr std::string_view kBehaviors[] = {"null",         "error", "default", "empty array",
                                           "empty object", "true",  "false",   "unknown"};

JsonFormat optionalFormat(TokenCursor& tokens) {
  if (tokens.acceptPhrase({"FORMAT JSON"}).empty()) return JsonFormat::kNone;
  if (!tokens.accept("ENCODING")) return JsonFormat::kJson;
  const std::string encoding = tokens.expectAny({"UTF8", "UTF16", "UTF32"});
  return encoding == "utf8"    ? JsonFormat::kUtf8
         : encoding == "utf16" ? JsonFormat::kUtf16
                               : JsonFormat::kUtf32;
}

std::optional<JsonBehavior> optionalBehavior(TokenCursor& tokens, TokenCursor::Spellings allowed) {
  const auto* found = std::ranges::find(kBehaviors, tokens.acceptPhrase(allowed));
  if (found == std::end(kBehaviors)) return std::nullopt;
  return static_cast<JsonBehavior>(found - kBehaviors);
}

// [x ON EMPTY] [y ON ERROR]. Returns whether ON ERROR is there.
bool behaviors(TokenCursor& tokens, TokenCursor::Spellings allowed, JsonClauses& clauses,
               ast::Expressions& defaults) {
  for (bool first = true;; first = false) {
    const std::optional<JsonBehavior> behavior = optionalBehavior(tokens, allowed);
    if (!behavior) return false;
    if (behavior == JsonBehavior::kDefault) defaults.push_back(expression(tokens));
    tokens.expect("ON");
    if (!first || !tokens.accept("EMPTY")) {
      tokens.expect("ERROR");
      clauses.onError = *behavior;
      return true;
    }
    clauses.onEmpty = *behavior;
  }
}

bool valueClauses(TokenCursor& tokens, JsonClauses& clauses, ast::Expressions& defaults) {
  return behaviors(tokens, {"NULL", "ERROR", "DEFAULT"}, clauses, defaults);
}

bool queryClauses(TokenCursor& tokens, JsonClauses& clauses) {
  const std::string wrapper =
      tokens.acceptPhrase({"WITHOUT", "WITH", "WITH CONDITIONAL", "WITH UNCONDITIONAL"});
  if (!wrapper.empty()) tokens.expectPhrase({"WRAPPER", "ARRAY WRAPPER"});
  if (wrapper == "with conditional") {
    clauses.wrapper = ast::JsonWrapper::kConditional;
  } else if (wrapper == "with" || wrapper == "with unconditional") {
    clauses.wrapper = ast::JsonWrapper::kUnconditional;
  }
  if (const std::string quotes = tokens.acceptPhrase({"KEEP QUOTES", "OMIT QUOTES"}); !quotes.empty()) {
    clauses.omitQuotes = quotes == "omit quotes";
    tokens.acceptPhrase({"ON SCALAR STRING"});
  }
  ast::Expressions none;
  return behaviors(tokens, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"}, clauses, none);
}

// Builds one kJson node, from its keyword on.
class JsonCallParser {
 public:
  explicit JsonCallParser(TokenCursor& tokens) : tokens_(tokens) {
    const Token& keyword = tokens.advance();
    node_ = {
        .kind = ast::ExpressionKind::kJson, .position = keyword.position, .text = asciiLower(keyword.text)};
    tokens.expect("(");
  }

  // Stops before the closing parenthesis, or the COLUMNS of JSON_TABLE.
  ast::ExpressionPtr parse() && {
    if (node_.text == "json_object" || node_.text == "json_array") {
      constructor(node_.text == "json_object");
    } else {
      pathInvocation();
      pathClauses();
    }
    clauses_.formats.resize(node_.arguments.size());
    node_.json = std::make_shared<JsonClauses>(std::move(clauses_));
    return share(std::move(node_));
  }

 private:
  void formattedArgument() {
    clauses_.formats.resize(node_.arguments.size());
    node_.arguments.push_back(expression(tokens_));
    clauses_.formats.push_back(optionalFormat(tokens_));
  }

  void returning(bool withFormat) {
    if (!tokens_.accept("RETURNING")) return;
    node_.type = std::make_shared<ast::TypeName>(typeName(tokens_));
    if (withFormat) clauses_.returningFormat = optionalFormat(tokens_);
  }

  void pathInvocation() {
    formattedArgument();
    tokens_.expect(",");
    node_.arguments.push_back(stringLiteral(tokens_));
    if (tokens_.accept("AS")) clauses_.pathName = identifier(tokens_).name;
    if (!tokens_.accept("PASSING")) return;
    do {
      formattedArgument();
      node_.names.push_back(after(tokens_, "AS", identifier));
    } while (tokens_.accept(","));
  }

  void pathClauses() {
    if (node_.text == "json_value") {
      returning(false);
      valueClauses(tokens_, clauses_, node_.arguments);
    } else if (node_.text == "json_query") {
      returning(true);
      queryClauses(tokens_, clauses_);
    } else if (node_.text == "json_exists") {
      const std::optional<JsonBehavior> behavior =
          optionalBehavior(tokens_, {"TRUE", "FALSE", "UNKNOWN", "ERROR"});
      if (behavior) tokens_.expectSequence({"ON", "ERROR"});
      clauses_.onError = behavior.value_or(JsonBehavior::kFalse);
    }
  }

  void key() {
    // `key` and `value` may be columns.
    const bool column = tokens_.atAny({":", ".", "[", "||"}, 1) ||
                        (tokens_.at("VALUE", 1) &&
                         (!tokens_.at("VALUE", 2) ||
                          tokens_.atAny({",", ")", "ABSENT", "FORMAT", "WITH", "WITHOUT", "RETURNING"}, 3)));
    const bool keyword = !column && tokens_.accept("KEY");
    node_.arguments.push_back(expression(tokens_));
    if (keyword || !tokens_.accept(":")) tokens_.expect("VALUE");
  }

  void constructor(bool object) {
    clauses_.nullOnNull = object;
    const bool atReturning = tokens_.at("RETURNING") && tokens_.peek(1).isName() &&
                             !tokens_.atAny({"FORMAT", "VALUE", "ABSENT"}, 1);
    if (!tokens_.at(")") && !atReturning) {
      do {
        if (object) key();
        formattedArgument();
      } while (tokens_.accept(","));
      const std::string onNull = tokens_.acceptPhrase({"NULL ON NULL", "ABSENT ON NULL"});
      if (!onNull.empty()) clauses_.nullOnNull = onNull == "null on null";
      clauses_.uniqueKeys =
          object &&
          tokens_.acceptPhrase({"WITH UNIQUE", "WITH UNIQUE KEYS", "WITHOUT UNIQUE", "WITHOUT UNIQUE KEYS"})
              .starts_with("with ");
    }
    returning(true);
  }

  TokenCursor& tokens_;
  ast::Expression node_;
  JsonClauses clauses_;
};

std::vector<ast::JsonTableColumn> tableColumns(TokenCursor& tokens);

ast::JsonTableColumn tableColumn(TokenCursor& tokens) {
  using Kind = ast::JsonTableColumn::Kind;
  if (tokens.peek(tokens.at("PATH", 1) ? 2 : 1).isString() &&
      !tokens.acceptPhrase({"NESTED", "NESTED PATH"}).empty()) {
    ast::JsonTableColumn nested{.kind = Kind::kNested, .path = stringValue(tokens)};
    nested.name = optionalAfter(tokens, "AS", identifier);
    nested.nested = tableColumns(tokens);
    return nested;
  }
  ast::JsonTableColumn column{Kind::kOrdinality, identifier(tokens)};
  if (!tokens.acceptPhrase({"FOR ORDINALITY"}).empty()) return column;
  column.type = typeName(tokens);
  column.clauses.returningFormat = optionalFormat(tokens);
  column.kind = column.clauses.returningFormat == JsonFormat::kNone ? Kind::kValue : Kind::kQuery;
  column.path = optionalAfter(tokens, "PATH", stringValue);
  column.hasOnError = column.kind == Kind::kValue ? valueClauses(tokens, column.clauses, column.defaults)
                                                  : queryClauses(tokens, column.clauses);
  return column;
}

std::vector<ast::JsonTableColumn> tableColumns(TokenCursor& tokens) {
  const Nesting nesting(tokens);
  tokens.expect("COLUMNS");
  return parenthesizedList(tokens, tableColumn);
}

ast::JsonTablePlan tablePlan(TokenCursor& tokens);

ast::JsonTablePlan planPrimary(TokenCursor& tokens) {
  return tokens.at("(") ? parenthesized(tokens, tablePlan) : ast::JsonTablePlan{.path = identifier(tokens)};
}

ast::JsonTablePlan tablePlan(TokenCursor& tokens) {
  const Nesting nesting(tokens);
  ast::JsonTablePlan first = planPrimary(tokens);
  ast::JsonTablePlan plan{tokens.acceptPhrase({"OUTER", "INNER", "UNION", "CROSS"})};
  if (plan.join.empty()) return first;
  plan.operands.push_back(std::move(first));
  do {
    plan.operands.push_back(planPrimary(tokens));
  } while ((plan.join == "union" && tokens.accept("UNION")) ||
           (plan.join == "cross" && tokens.accept("CROSS")));
  return plan;
}

// How a parent joins its children, how siblings join, or both in either order.
std::vector<std::string> defaultPlan(TokenCursor& tokens) {
  const bool parentFirst = tokens.atAny({"OUTER", "INNER"});
  std::vector joins{tokens.expectAny({"OUTER", "INNER", "UNION", "CROSS"})};
  if (tokens.accept(",")) {
    joins.push_back(parentFirst ? tokens.expectAny({"UNION", "CROSS"})
                                : tokens.expectAny({"OUTER", "INNER"}));
  }
  return joins;
}

}  // namespace

ast::ExpressionPtr jsonCall(TokenCursor& tokens) {
  ast::ExpressionPtr call = JsonCallParser(tokens).parse();
  tokens.expect(")");
  return call;
}

std::shared_ptr<const ast::JsonTable> jsonTable(TokenCursor& tokens) {
  ast::JsonTable node{JsonCallParser(tokens).parse(), tableColumns(tokens)};
  const std::string plan = tokens.acceptPhrase({"PLAN", "PLAN DEFAULT"});
  if (plan == "plan") node.plan = parenthesized(tokens, tablePlan);
  if (plan == "plan default") node.defaultPlan = parenthesized(tokens, defaultPlan);
  node.errorOnError = tokens.acceptPhrase({"ERROR ON ERROR", "EMPTY ON ERROR"}) == "error on error";
  tokens.expect(")");
  return std::make_shared<ast::JsonTable>(std::move(node));
}

}  // namespace rubato::grammar
