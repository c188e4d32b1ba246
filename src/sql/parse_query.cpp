// WITH, SELECT, VALUES, set operations, ORDER BY and limits.
#include "sql/grammar.h"
#include "sql/limits.h"

namespace rubato::grammar {
namespace {

using ast::Query;

bool atRowCount(const TokenCursor& tokens, size_t ahead) {
  return tokens.peek(ahead).kind == TokenKind::kInteger || tokens.at("?", ahead);
}

ast::ExpressionPtr rowCount(TokenCursor& tokens) {
  if (!atRowCount(tokens, 0)) tokens.mismatch("<integer>");
  return tokens.at("?") ? parameter(tokens) : share(number(tokens));
}

std::optional<ast::RowLimit> optionalLimit(TokenCursor& tokens) {
  ast::RowLimit limit{.position = tokens.position()};
  if (tokens.accept("LIMIT")) {
    if (!tokens.accept("ALL")) limit.count = rowCount(tokens);
    return limit;
  }
  if (!tokens.accept("FETCH")) return std::nullopt;
  limit.fetch = true;
  tokens.expectAny({"FIRST", "NEXT"});
  limit.count = atRowCount(tokens, 0)
                    ? rowCount(tokens)
                    : share({.kind = ast::ExpressionKind::kInteger, .position = limit.position, .text = "1"});
  tokens.expectAny({"ROW", "ROWS"});
  limit.withTies = !tokens.accept("ONLY");
  if (limit.withTies) tokens.expectSequence({"WITH", "TIES"});
  return limit;
}

ast::SelectItem selectItem(TokenCursor& tokens) {
  ast::SelectItem item{.position = tokens.position()};
  item.star = tokens.accept("*");
  if (item.star) return item;
  item.expression = expression(tokens);
  item.star = tokens.acceptSequence({".", "*"});
  if (!item.star) {
    if (tokens.accept("AS") || atAlias(tokens)) item.aliases = {identifier(tokens)};
  } else if (tokens.accept("AS")) {
    item.aliases = columnList(tokens);
  }
  return item;
}

// (a, b), () or an expression, which may itself start with a parenthesis: (a + b) * c.
ast::Expressions groupingSet(TokenCursor& tokens) {
  const size_t after = tokens.at("(") && !atParenthesizedQuery(tokens) ? tokens.pastParentheses(0) : 0;
  const bool list = after > 0 && !tokens.atAny({"+",   "-",  "*",       "/",    "%",   "||", "=", "<>",
                                                "!=",  "<",  "<=",      ">",    ">=",  "[",  ".", "IS",
                                                "NOT", "IN", "BETWEEN", "LIKE", "AND", "OR", "AT"},
                                               after);
  return list ? parenthesizedExpressions(tokens) : ast::Expressions{expression(tokens)};
}

ast::GroupingElement groupingElement(TokenCursor& tokens) {
  using Kind = ast::GroupingElement::Kind;
  ast::GroupingElement element;
  if (tokens.accept("ROLLUP")) {
    element.kind = Kind::kRollup;
  } else if (tokens.accept("CUBE")) {
    element.kind = Kind::kCube;
  } else if (tokens.acceptSequence({"GROUPING", "SETS"})) {
    element.kind = Kind::kSets;
  } else {
    element.sets = {groupingSet(tokens)};
    return element;
  }
  tokens.expect("(");
  if (element.kind == Kind::kSets || !tokens.at(")")) element.sets = commaSeparated(tokens, groupingSet);
  tokens.expect(")");
  return element;
}

ast::NamedWindow namedWindow(TokenCursor& tokens) {
  ast::Identifier name = identifier(tokens);
  tokens.expect("AS");
  return {std::move(name), windowSpecification(tokens)};
}

ast::Select select(TokenCursor& tokens) {
  ast::Select select{.distinct = distinctQuantifier(tokens), .items = commaSeparated(tokens, selectItem)};
  if (tokens.accept("FROM")) select.from = fromClause(tokens);
  if (tokens.accept("WHERE")) select.where = expression(tokens);
  if (tokens.accept("GROUP")) {
    tokens.expect("BY");
    select.groupBy = {distinctQuantifier(tokens), commaSeparated(tokens, groupingElement)};
  }
  if (tokens.accept("HAVING")) select.having = expression(tokens);
  if (tokens.accept("WINDOW")) select.windows = commaSeparated(tokens, namedWindow);
  return select;
}

Query queryPrimary(TokenCursor& tokens) {
  const SourcePosition position = tokens.position();
  Query result{.position = position};
  if (tokens.accept("SELECT")) {
    result.body = select(tokens);
  } else if (tokens.accept("VALUES")) {
    result.body = ast::Values{commaSeparated(tokens, expression)};
  } else if (tokens.accept("TABLE")) {
    result.body =
        ast::Select{.items = {{.star = true, .position = position}},
                    .from = share(ast::Relation{ast::TableReference{qualifiedName(tokens)}, position})};
  } else {
    result.body = parenthesizedQuery(tokens);
  }
  return result;
}

std::optional<std::vector<ast::Identifier>> optionalCorresponding(TokenCursor& tokens) {
  if (!tokens.accept("CORRESPONDING")) return std::nullopt;
  return tokens.accept("BY") ? columnList(tokens) : std::vector<ast::Identifier>();
}

Query setOperations(TokenCursor& tokens, TokenCursor::Spellings keywords, Query (*operand)(TokenCursor&)) {
  Nesting nesting(tokens, 0);
  Query left = operand(tokens);
  for (bool first = true;; first = false) {
    const SourcePosition position = tokens.position();
    const std::optional<std::string> keyword = tokens.acceptAny(keywords);
    if (!keyword) return left;
    const ast::SetOperator op = keyword == "union"    ? ast::SetOperator::kUnion
                                : keyword == "except" ? ast::SetOperator::kExcept
                                                      : ast::SetOperator::kIntersect;
    const bool all = tokens.acceptAny({"ALL", "DISTINCT"}) == "all";
    std::optional<std::vector<ast::Identifier>> corresponding = optionalCorresponding(tokens);
    ast::QueryPtr right = share(operand(tokens));
    auto* run = first ? nullptr : std::get_if<ast::SetOperation>(&left.body);
    if (run && run->op == op && run->all == all && !run->corresponding && !corresponding) {
      run->operands.push_back(std::move(right));
    } else {
      nesting.wrap(kQueryNesting);
      left = {.body =
                  ast::SetOperation{
                      op, all, {share(std::move(left)), std::move(right)}, std::move(corresponding)},
              .position = position};
    }
  }
}

Query intersections(TokenCursor& tokens) { return setOperations(tokens, {"INTERSECT"}, queryPrimary); }

ast::NamedQuery namedQuery(TokenCursor& tokens) {
  ast::NamedQuery named{.name = identifier(tokens), .columns = optionalColumnList(tokens)};
  tokens.expect("AS");
  named.query = parenthesizedQuery(tokens);
  return named;
}

}  // namespace

ast::QueryPtr query(TokenCursor& tokens) {
  const Nesting nesting(tokens, kQueryNesting);
  std::shared_ptr<const ast::QueryPrelude> prelude = optionalPrelude(tokens);
  std::vector<ast::NamedQuery> with;
  bool recursive = false;
  if (tokens.accept("WITH")) {
    recursive = tokens.accept("RECURSIVE");
    with = commaSeparated(tokens, namedQuery);
  }
  Query result = setOperations(tokens, {"UNION", "EXCEPT"}, intersections);
  result.prelude = std::move(prelude);
  result.with = std::move(with);
  result.recursive = recursive;
  result.orderBy = optionalOrderBy(tokens);
  if (tokens.accept("OFFSET")) {
    result.offset = rowCount(tokens);
    tokens.acceptAny({"ROW", "ROWS"});
  }
  result.limit = optionalLimit(tokens);
  return share(std::move(result));
}

ast::QueryPtr parenthesizedQuery(TokenCursor& tokens) { return parenthesized(tokens, query); }

// ((SELECT 1) LIMIT 1) is a query and ((SELECT 1) + 1) is not: what follows the inner parentheses decides.
bool atParenthesizedQuery(const TokenCursor& tokens, size_t ahead) {
  if (!tokens.at("(", ahead)) return false;
  for (++ahead; tokens.at("(", ahead) && ahead <= kMaxNesting; ++ahead) {
    if (!tokens.atAny({")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "OFFSET", "LIMIT", "FETCH"},
                      tokens.pastParentheses(ahead))) {
      return false;
    }
  }
  return tokens.atAny({"SELECT", "WITH", "VALUES", "TABLE"}, ahead);
}

bool atAlias(const TokenCursor& tokens) {
  // Where neither reading parses, these choose the one that gives the better message.
  if (tokens.atAny({"LIMIT", "OFFSET"})) {
    return !tokens.peek(1).isNumber() && !tokens.peek(1).isString() && !tokens.atAny({"?", "-", "ALL"}, 1);
  }
  if (tokens.at("FETCH")) return !tokens.atAny({"FIRST", "NEXT"}, 1);
  if (tokens.at("WINDOW")) return !tokens.at("AS", 2);
  if (tokens.at("TABLESAMPLE")) return !tokens.atAny({"BERNOULLI", "SYSTEM"}, 1);
  return tokens.peek().isName();
}

bool distinctQuantifier(TokenCursor& tokens) {
  if (tokens.accept("DISTINCT")) return true;
  const bool column = tokens.peek(1).kind == TokenKind::kEnd ||
                      tokens.atAny({",", ")", ".", "[", "=", "<", ">", "/", "||", "AS", "FROM", "IS"}, 1);
  if (!column) tokens.accept("ALL");
  return false;
}

ast::SortItem sortItem(TokenCursor& tokens) {
  ast::SortItem item{.key = expression(tokens)};
  item.descending = tokens.acceptAny({"ASC", "DESC"}) == "desc";
  if (tokens.accept("NULLS")) item.nullsFirst = tokens.expectAny({"FIRST", "LAST"}) == "first";
  return item;
}

std::vector<ast::SortItem> optionalOrderBy(TokenCursor& tokens) {
  if (!tokens.accept("ORDER")) return {};
  tokens.expect("BY");
  return commaSeparated(tokens, sortItem);
}

}  // namespace rubato::grammar
