// Expressions, with only the parentheses that they need, and windows.
#include <span>

#include "sql/printer_writer.h"

namespace rubato::printing {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

// From the loosest to the tightest.
enum class Precedence : uint8_t {
  kLambda,
  kOr,
  kAnd,
  kNot,
  kPredicate,
  kConcat,
  kSum,
  kProduct,
  kSign,
  kPrimary
};

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

bool isKeywordCall(const Expression& node, std::string_view name) {
  return node.is(Kind::kCall) && node.names.size() == 1 && !node.names[0].quoted &&
         node.names[0].spelling == name;
}

bool isConcatenation(const Expression& node) {
  if (!isKeywordCall(node, "concat") || node.arguments.size() != 2) return false;
  const ast::CallClauses& clauses = *node.clauses;
  return !clauses.distinct && clauses.orderBy.empty() && !clauses.filter && !clauses.window &&
         clauses.processingMode.empty();
}

Precedence precedenceOf(const Expression& node) {
  if (node.kind >= Kind::kIsNull && node.kind <= Kind::kAll) return Precedence::kPredicate;
  switch (node.kind) {
    case Kind::kLambda:
      return Precedence::kLambda;
    case Kind::kOr:
      return Precedence::kOr;
    case Kind::kAnd:
      return Precedence::kAnd;
    case Kind::kNot:
      return Precedence::kNot;
    case Kind::kComparison:
    case Kind::kDistinctFrom:
      return Precedence::kPredicate;
    case Kind::kArithmetic:
      return node.text == "+" || node.text == "-" ? Precedence::kSum : Precedence::kProduct;
    case Kind::kNegate:
    case Kind::kUnaryPlus:
      return Precedence::kSign;
    default:
      return isConcatenation(node) ? Precedence::kConcat : Precedence::kPrimary;
  }
}

struct Operand {
  const Expression& node;
  // The loosest that needs no parentheses.
  Precedence loosest;
  bool alwaysInParentheses = false;
};

void write(Writer& out, const Operand& operand) {
  const bool parentheses = operand.alwaysInParentheses || precedenceOf(operand.node) < operand.loosest;
  out(when(parentheses, "("), operand.node, when(parentheses, ")"));
}

ValueExpression value(const Expression& node, size_t index) { return {node.arguments[index]}; }

// After a minus, a number would take the sign for its own.
bool startsWithNumber(const Expression& node) {
  if (node.is(Kind::kSubscript) || node.is(Kind::kAtTimeZone)) return startsWithNumber(*node.arguments[0]);
  return node.kind >= Kind::kInteger && node.kind <= Kind::kDouble;
}

void writeBinaryOperator(Writer& out, const Expression& node, Keywords symbol) {
  const Precedence precedence = precedenceOf(node);
  out(Operand{*node.arguments[0], precedence}, symbol, Operand{*node.arguments[1], tighter(precedence)});
}

void writeConnective(Writer& out, const Expression& node) {
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    out(when(i > 0, node.is(Kind::kAnd) ? "AND" : "OR"),
        Operand{*node.arguments[i], tighter(precedenceOf(node))});
  }
}

// What follows the first operand.
void writePredicate(Writer& out, const Expression& node) {
  const char* negation = when(node.negated, "NOT");
  switch (node.kind) {
    case Kind::kComparison:
      return out(Keywords{node.text}, value(node, 1));
    case Kind::kDistinctFrom:
      return out("IS", negation, "DISTINCT FROM", value(node, 1));
    case Kind::kIsNull:
      return out("IS", negation, "NULL");
    case Kind::kBetween:
      return out(negation, "BETWEEN", value(node, 1), "AND", value(node, 2));
    case Kind::kLike:
      out(negation, "LIKE", value(node, 1));
      if (node.arguments.size() > 2) out("ESCAPE", value(node, 2));
      return;
    case Kind::kInList:
      out(negation, "IN (");
      writeSeparated(out, std::span(node.arguments).subspan(1), ",");
      return out(")");
    case Kind::kInSubquery:
      return out(negation, "IN (", node.query, ")");
    default:
      return out(Keywords{node.text}, node.is(Kind::kAll) ? "ALL (" : "ANY (", node.query, ")");
  }
}

void writeCase(Writer& out, const Expression& node) {
  const ast::Expressions& arguments = node.arguments;
  size_t next = 0;
  out("CASE");
  if (node.is(Kind::kSimpleCase)) out(arguments[next++]);
  for (; next + 1 < arguments.size(); next += 2) out("WHEN", arguments[next], "THEN", arguments[next + 1]);
  if (!arguments.back()->is(Kind::kNull)) out("ELSE", arguments.back());
  out("END");
}

void writeListagg(Writer& out, const Expression& node) {
  const ast::Expressions& arguments = node.arguments;
  out("LISTAGG(", when(node.clauses->distinct, "DISTINCT"), arguments[0], ",", arguments[1]);
  if (arguments[2]->text == "false") {
    out("ON OVERFLOW TRUNCATE", arguments[3], arguments[4]->text == "true" ? "WITH COUNT" : "WITHOUT COUNT");
  }
  out(") WITHIN GROUP (ORDER BY", node.clauses->orderBy, ")");
}

void writeTrim(Writer& out, const Expression& node) {
  // In parentheses, LEADING and its like can only be names.
  const Expression& text = *node.arguments[0];
  out("TRIM(", Operand{text, Precedence::kPrimary, !text.is(Kind::kName) && !text.isLiteral()});
  if (node.arguments.size() > 1) out(",", value(node, 1));
  out(")");
}

void writeTrailingClauses(Writer& out, const ast::CallClauses& clauses) {
  out(clause("FILTER (WHERE", clauses.filter, ")"));
  if (clauses.ignoreNulls) out(*clauses.ignoreNulls ? "IGNORE NULLS" : "RESPECT NULLS");
  if (!clauses.window) return;
  const ast::Window& window = *clauses.window;
  if (window.base && window.partitionBy.empty() && window.orderBy.empty() && !window.frame) {
    return out("OVER", window.base);
  }
  out("OVER", window);
}

void writeCall(Writer& out, const Expression& node) {
  if (isConcatenation(node)) return writeBinaryOperator(out, node, {"||"});
  if (isKeywordCall(node, "trim")) return writeTrim(out, node);
  if (isKeywordCall(node, "normalize")) {
    return out("NORMALIZE(", value(node, 0), ",", Keywords{node.arguments[1]->text}, ")");
  }
  const ast::CallClauses& clauses = *node.clauses;
  if (isKeywordCall(node, "listagg")) {
    writeListagg(out, node);
  } else {
    out(Keywords{clauses.processingMode});
    writeSeparated(out, node.names, ".");
    const bool countsRows = node.arguments.empty() && !clauses.starLabel && node.names.back().name == "count";
    out(NoSpace(), "(", when(clauses.distinct, "DISTINCT"), when(countsRows, "*"),
        clause("", clauses.starLabel, ".*"), node.arguments, clause("ORDER BY", clauses.orderBy), ")");
  }
  writeTrailingClauses(out, clauses);
}

void writeLiteral(Writer& out, const Expression& node) {
  switch (node.kind) {
    case Kind::kNull:
      return out("NULL");
    case Kind::kBoolean:
      return out(Keywords{node.text});
    case Kind::kString:
      return out(node.text);
    case Kind::kBinary: {
      std::string digits;
      for (const char byte : node.text) digits += fmt::format("{:02X}", static_cast<uint8_t>(byte));
      return out("X", NoSpace(), digits);
    }
    case Kind::kTypedLiteral:
      return out(BareName{node.type->base}, node.text);
    case Kind::kInterval:
      out("INTERVAL", when(node.negated, "-"), node.text, Keywords{node.names[0].name});
      if (node.names.size() > 1) out("TO", Keywords{node.names[1].name});
      return;
    default:
      return out.token(node.text);
  }
}

// The kinds that are written as a keyword and a list.
const char* listOpening(Kind kind) {
  switch (kind) {
    case Kind::kIf:
      return "IF(";
    case Kind::kNullIf:
      return "NULLIF(";
    case Kind::kCoalesce:
      return "COALESCE(";
    case Kind::kTry:
      return "TRY(";
    case Kind::kRow:
      return "ROW(";
    default:
      bug("unknown kind of expression");
  }
}

void writeGrouping(Writer& out, const Expression& node) {
  out("GROUPING(");
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    out(when(i > 0, ","), ast::QualifiedName{node.arguments[i]->names});
  }
  out(")");
}

void writeNode(Writer& out, const Expression& node) {
  if (node.isLiteral()) return writeLiteral(out, node);
  if (precedenceOf(node) == Precedence::kPredicate) {
    out(value(node, 0));
    return writePredicate(out, node);
  }
  const ast::Expressions& arguments = node.arguments;
  switch (node.kind) {
    case Kind::kParameter:
      return out("?");
    case Kind::kName:
      return writeSeparated(out, node.names, ".");
    case Kind::kField:
      // Without parentheses the dot would lengthen a name or a number.
      return out(Operand{*arguments[0], Precedence::kPrimary, arguments[0]->kind <= Kind::kName}, ".",
                 node.names);
    case Kind::kSubscript:
      return out(Operand{*arguments[0], Precedence::kPrimary}, NoSpace(), "[", value(node, 1), "]");
    case Kind::kAtTimeZone:
      return out(Operand{*arguments[0], Precedence::kPrimary}, "AT TIME ZONE", arguments[1]);
    case Kind::kNegate:
    case Kind::kUnaryPlus:
      return out(node.is(Kind::kNegate) ? "-" : "+",
                 Operand{*arguments[0], Precedence::kSign, startsWithNumber(*arguments[0])});
    case Kind::kArithmetic:
      return writeBinaryOperator(out, node, {node.text});
    case Kind::kAnd:
    case Kind::kOr:
      return writeConnective(out, node);
    case Kind::kNot:
      return out("NOT", Operand{*arguments[0], Precedence::kNot});
    case Kind::kExists:
    case Kind::kSubquery:
      return out(when(node.is(Kind::kExists), "EXISTS"), "(", node.query, ")");
    case Kind::kSearchedCase:
    case Kind::kSimpleCase:
      return writeCase(out, node);
    case Kind::kCast:
    case Kind::kTryCast:
      return out(node.is(Kind::kCast) ? "CAST(" : "TRY_CAST(", arguments, "AS", node.type, ")");
    case Kind::kExtract:
      return out("EXTRACT(", BareName{node.text}, "FROM", value(node, 0), ")");
    case Kind::kCurrent:
      out(Keywords{node.text});
      if (!arguments.empty()) out(NoSpace(), "(", arguments, ")");
      return;
    case Kind::kCall:
      return writeCall(out, node);
    case Kind::kMeasure:
      out(node.names);
      return writeTrailingClauses(out, *node.clauses);
    case Kind::kGrouping:
      return writeGrouping(out, node);
    case Kind::kLambda:
      return out("(", node.names, ") ->", arguments);
    case Kind::kArray:
      return out("ARRAY[", arguments, "]");
    case Kind::kJson:
      return writeJsonCall(out, node);
    default:
      return out(listOpening(node.kind), arguments, ")");
  }
}

void writeBound(Writer& out, const ast::FrameBound& bound) {
  constexpr const char* kBounds[] = {"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING",
                                     "UNBOUNDED FOLLOWING"};
  out(bound.offset, kBounds[static_cast<size_t>(bound.kind)]);
}

void writeFrame(Writer& out, const ast::WindowFrame& frame) {
  constexpr const char* kUnits[] = {"ROWS", "RANGE", "GROUPS"};
  if (frame.matching) out(clause("MEASURES", frame.matching->measures));
  out(kUnits[static_cast<size_t>(frame.unit)], "BETWEEN");
  writeBound(out, frame.start);
  out("AND");
  writeBound(out, frame.end);
  out(frame.matching);
}

}  // namespace

void write(Writer& out, const Expression& node) {
  // In parentheses, a name that was not quoted stays so, and cannot be the ALL of SELECT ALL.
  const bool startsWithName = node.is(Kind::kName) || node.is(Kind::kCall) || node.is(Kind::kMeasure);
  const bool guarded = startsWithName && !node.names[0].quoted && mayBeKeyword(node.names[0].name);
  out(when(guarded, "("));
  writeNode(out, node);
  out(when(guarded, ")"));
}

void write(Writer& out, ValueExpression value) { out(Operand{*value.node, Precedence::kConcat}); }

void write(Writer& out, const ast::SortItem& item) {
  out(item.key, when(item.descending, "DESC"));
  if (item.nullsFirst) out(*item.nullsFirst ? "NULLS FIRST" : "NULLS LAST");
}

void write(Writer& out, const ast::Window& window) {
  out("(", window.base, clause("PARTITION BY", window.partitionBy), clause("ORDER BY", window.orderBy));
  if (window.frame) writeFrame(out, *window.frame);
  out(")");
}

}  // namespace rubato::printing
