// Function calls, those with a syntax of their own, and windows.
#include <limits>

#include "base/text.h"
#include "sql/grammar.h"

namespace rubato::grammar {
namespace {

using ast::Expression;
using ast::ExpressionPtr;
using Kind = ast::ExpressionKind;

// Written as calls, but they do not compute all of their arguments.
struct SpecialForm {
  std::string_view name;
  Kind kind;
  size_t fewestArguments;
  size_t mostArguments;
};

constexpr SpecialForm kSpecialForms[] = {{"if", Kind::kIf, 2, 3},
                                         {"nullif", Kind::kNullIf, 2, 2},
                                         {"coalesce", Kind::kCoalesce, 2, std::numeric_limits<size_t>::max()},
                                         {"try", Kind::kTry, 1, 1}};

void recognizeSpecialForm(Expression& node) {
  for (const SpecialForm& form : kSpecialForms) {
    if (node.names.size() != 1 || node.names.front().name != form.name) continue;
    if (node.arguments.size() < form.fewestArguments || node.arguments.size() > form.mostArguments) {
      failAt(node.position, ErrorCode::kSyntaxError, "Invalid number of arguments for '{}' function",
             form.name);
    }
    const ast::CallClauses& clauses = *node.clauses;
    if (clauses.distinct || clauses.filter || clauses.window || clauses.ignoreNulls ||
        !clauses.orderBy.empty() || !clauses.processingMode.empty()) {
      failAt(node.position, ErrorCode::kSyntaxError,
             "DISTINCT, ORDER BY, FILTER, null treatment and OVER are not valid for '{}' function",
             form.name);
    }
    node.kind = form.kind;
    node.names.clear();
    node.clauses = nullptr;
  }
}

ast::FrameBound frameBound(TokenCursor& tokens) {
  using Bound = ast::FrameBound::Kind;
  if (tokens.acceptSequence({"UNBOUNDED", "PRECEDING"})) return {Bound::kUnboundedPreceding};
  if (tokens.acceptSequence({"UNBOUNDED", "FOLLOWING"})) return {Bound::kUnboundedFollowing};
  if (tokens.acceptSequence({"CURRENT", "ROW"})) return {Bound::kCurrentRow};
  ExpressionPtr offset = expression(tokens);
  const bool preceding = tokens.expectAny({"PRECEDING", "FOLLOWING"}) == "preceding";
  return {preceding ? Bound::kPreceding : Bound::kFollowing, std::move(offset)};
}

std::optional<ast::WindowFrame> optionalFrame(TokenCursor& tokens) {
  using Unit = ast::WindowFrame::Unit;
  std::vector<ast::NamedExpression> measures = optionalMeasures(tokens);
  const std::optional<std::string> unit = tokens.acceptAny({"ROWS", "RANGE", "GROUPS"});
  if (!unit && !measures.empty()) tokens.mismatch();
  if (!unit) return std::nullopt;
  ast::WindowFrame frame{.unit = unit == "rows"    ? Unit::kRows
                                 : unit == "range" ? Unit::kRange
                                                   : Unit::kGroups};
  const bool between = tokens.accept("BETWEEN");
  frame.start = frameBound(tokens);
  if (between) {
    tokens.expect("AND");
    frame.end = frameBound(tokens);
  }
  if (!measures.empty() || tokens.atAny({"AFTER", "INITIAL", "SEEK", "PATTERN", "SUBSET", "DEFINE"})) {
    frame.matching = std::make_shared<ast::RowMatching>(rowMatching(tokens, std::move(measures), false));
  }
  return frame;
}

std::optional<ast::Window> optionalOver(TokenCursor& tokens) {
  if (!(tokens.at("(", 1) || tokens.peek(1).isName()) || !tokens.accept("OVER")) return std::nullopt;
  if (tokens.at("(")) return windowSpecification(tokens);
  const ast::Identifier name = identifier(tokens);
  return ast::Window{.base = name, .position = name.position};
}

void trailingClauses(TokenCursor& tokens, ast::CallClauses& clauses) {
  if (tokens.acceptSequence({"FILTER", "("})) {
    tokens.expect("WHERE");
    clauses.filter = expression(tokens);
    tokens.expect(")");
  }
  if (tokens.acceptSequence({"IGNORE", "NULLS"})) {
    clauses.ignoreNulls = true;
  } else if (tokens.acceptSequence({"RESPECT", "NULLS"})) {
    clauses.ignoreNulls = false;
  }
  clauses.window = optionalOver(tokens);
  if (clauses.ignoreNulls && !clauses.window) tokens.mismatch("OVER");
}

// TRIM([[LEADING | TRAILING | BOTH] [characters] FROM] text) or TRIM(text, characters)
Expression trim(TokenCursor& tokens, SourcePosition position) {
  const std::optional<std::string> side =
      tokens.atAny({")", ",", "."}, 1) ? std::nullopt : tokens.acceptAny({"LEADING", "TRAILING", "BOTH"});
  ast::Expressions arguments;
  if (!side || !tokens.at("FROM")) arguments.push_back(valueExpression(tokens));
  if (tokens.accept("FROM")) {
    arguments.insert(arguments.begin(), valueExpression(tokens));
  } else if (!side && tokens.accept(",")) {
    arguments.push_back(valueExpression(tokens));
  } else if (side) {
    tokens.mismatch();
  }
  const std::string_view name = side == "leading" ? "ltrim" : side == "trailing" ? "rtrim" : "trim";
  return impliedCall(name, position, std::move(arguments));
}

Expression stringPosition(TokenCursor& tokens, SourcePosition position) {
  ExpressionPtr needle = valueExpression(tokens);
  tokens.expect("IN");
  return impliedCall("strpos", position, {valueExpression(tokens), std::move(needle)});
}

Expression normalize(TokenCursor& tokens, SourcePosition position) {
  ExpressionPtr text = valueExpression(tokens);
  const std::string form = tokens.accept(",") ? tokens.expectAny({"NFC", "NFD", "NFKC", "NFKD"}) : "nfc";
  return impliedCall(
      "normalize", position,
      {std::move(text), share({.kind = Kind::kString, .position = position, .text = asciiUpper(form)})});
}

// The call has five arguments: the value, the separator, whether overflow is an error, the filler that
// marks a cut, and whether a count follows the filler.
ExpressionPtr listagg(TokenCursor& tokens) {
  const SourcePosition position = tokens.advance().position;
  const auto literal = [&](Kind kind, std::string text) {
    return share({.kind = kind, .position = position, .text = std::move(text)});
  };
  tokens.expect("(");
  ast::CallClauses clauses{.distinct = distinctQuantifier(tokens)};
  ExpressionPtr value = expression(tokens);
  const std::string separator = tokens.accept(",") ? stringValue(tokens) : "";
  const bool truncate =
      tokens.acceptSequence({"ON", "OVERFLOW"}) && tokens.expectAny({"ERROR", "TRUNCATE"}) == "truncate";
  const std::string filler = truncate && tokens.peek().isString() ? stringValue(tokens) : "...";
  const bool count = truncate && tokens.expectAny({"WITH", "WITHOUT"}) == "with";
  if (truncate) tokens.expect("COUNT");
  tokens.expectSequence({")", "WITHIN", "GROUP", "("});
  clauses.orderBy = optionalOrderBy(tokens);
  if (clauses.orderBy.empty()) tokens.mismatch();
  tokens.expect(")");
  trailingClauses(tokens, clauses);
  Expression node =
      impliedCall("listagg", position,
                  {std::move(value), literal(Kind::kString, separator),
                   literal(Kind::kBoolean, truncate ? "false" : "true"), literal(Kind::kString, filler),
                   literal(Kind::kBoolean, count ? "true" : "false")});
  node.clauses = std::make_shared<ast::CallClauses>(std::move(clauses));
  return share(std::move(node));
}

}  // namespace

ExpressionPtr call(TokenCursor& tokens, ast::QualifiedName name, std::string processingMode) {
  Expression node{.kind = Kind::kCall, .position = name.position(), .names = std::move(name.parts)};
  const auto clauses = std::make_shared<ast::CallClauses>();
  clauses->processingMode = std::move(processingMode);
  tokens.expect("(");
  if (tokens.at(".", 1) && tokens.at("*", 2)) {
    clauses->starLabel = identifier(tokens);
    tokens.expectSequence({".", "*"});
  } else if (!tokens.accept("*") && !tokens.at(")")) {
    clauses->distinct = distinctQuantifier(tokens);
    node.arguments = commaSeparated(tokens, expression);
    if (node.arguments.size() == 1 && node.names.back().name == "substring" && tokens.accept("FROM")) {
      node.arguments.push_back(valueExpression(tokens));
      if (tokens.accept("FOR")) node.arguments.push_back(valueExpression(tokens));
    }
    clauses->orderBy = optionalOrderBy(tokens);
  }
  tokens.expect(")");
  trailingClauses(tokens, *clauses);
  node.clauses = clauses;
  recognizeSpecialForm(node);
  return share(std::move(node));
}

ExpressionPtr optionalKeywordCall(TokenCursor& tokens) {
  if (tokens.at("LISTAGG")) return listagg(tokens);
  Expression (*arguments)(TokenCursor&, SourcePosition) = nullptr;
  if (tokens.at("TRIM")) arguments = trim;
  if (tokens.at("NORMALIZE")) arguments = normalize;
  if (tokens.atSequence({"POSITION", "("})) arguments = stringPosition;
  if (!arguments) return nullptr;
  const SourcePosition position = tokens.advance().position;
  tokens.expect("(");
  Expression node = arguments(tokens, position);
  tokens.expect(")");
  return share(std::move(node));
}

ExpressionPtr optionalMeasure(TokenCursor& tokens, const ast::Identifier& name) {
  if (!tokens.at("OVER") || !(tokens.at("(", 1) || tokens.peek(1).isName())) return nullptr;
  return share(
      {.kind = Kind::kMeasure,
       .position = name.position,
       .names = {name},
       .clauses = std::make_shared<ast::CallClauses>(ast::CallClauses{.window = optionalOver(tokens)})});
}

ast::Expressions optionalPartitionBy(TokenCursor& tokens) {
  return tokens.acceptPhrase({"PARTITION BY"}).empty() ? ast::Expressions()
                                                       : commaSeparated(tokens, expression);
}

ast::Window windowSpecification(TokenCursor& tokens) {
  tokens.expect("(");
  ast::Window window{.position = tokens.position()};
  if (tokens.peek().isName() && !tokens.atAny({"PARTITION", "ROWS", "RANGE", "GROUPS", "MEASURES"})) {
    window.base = identifier(tokens);
  }
  window.partitionBy = optionalPartitionBy(tokens);
  window.orderBy = optionalOrderBy(tokens);
  window.frame = optionalFrame(tokens);
  tokens.expect(")");
  return window;
}

}  // namespace rubato::grammar
