// SQL/JSON. A clause that has its default value is left out.
#include <span>

#include "sql/printer_writer.h"

namespace rubato::printing {
namespace {

using ast::JsonBehavior;
using Defaults = std::span<const ast::ExpressionPtr>;

const char* keywordsOf(ast::JsonFormat format) {
  constexpr const char* kFormats[] = {"", "FORMAT JSON", "FORMAT JSON ENCODING UTF8",
                                      "FORMAT JSON ENCODING UTF16", "FORMAT JSON ENCODING UTF32"};
  return kFormats[static_cast<size_t>(format)];
}

const char* keywordsOf(JsonBehavior behavior) {
  constexpr const char* kBehaviors[] = {"NULL",         "ERROR", "DEFAULT", "EMPTY ARRAY",
                                        "EMPTY OBJECT", "TRUE",  "FALSE",   "UNKNOWN"};
  return kBehaviors[static_cast<size_t>(behavior)];
}

void writeArgument(Writer& out, const ast::Expression& node, size_t index) {
  out(node.arguments[index], keywordsOf(node.json->formats[index]));
}

void writeReturning(Writer& out, const ast::Expression& node) {
  out(clause("RETURNING", node.type), keywordsOf(node.json->returningFormat));
}

// From the wrapper to ON ERROR.
void writeResultClauses(Writer& out, const ast::JsonClauses& clauses, Defaults defaults, bool hasOnError) {
  constexpr const char* kWrappers[] = {"", "WITH CONDITIONAL ARRAY WRAPPER",
                                       "WITH UNCONDITIONAL ARRAY WRAPPER"};
  out(kWrappers[static_cast<size_t>(clauses.wrapper)]);
  if (clauses.omitQuotes) out(*clauses.omitQuotes ? "OMIT QUOTES" : "KEEP QUOTES");
  if (clauses.onEmpty != JsonBehavior::kNull) {
    out(keywordsOf(clauses.onEmpty), clauses.onEmpty == JsonBehavior::kDefault ? defaults.front() : nullptr,
        "ON EMPTY");
  }
  if (hasOnError) {
    out(keywordsOf(clauses.onError), clauses.onError == JsonBehavior::kDefault ? defaults.back() : nullptr,
        "ON ERROR");
  }
}

void writePathInvocation(Writer& out, const ast::Expression& node) {
  writeArgument(out, node, 0);
  out(",", node.arguments[1]);
  if (!node.json->pathName.empty()) out("AS", BareName{node.json->pathName});
  for (size_t i = 0; i < node.names.size(); ++i) {
    out(i == 0 ? "PASSING" : ",");
    writeArgument(out, node, 2 + i);
    out("AS", node.names[i]);
  }
}

void writeConstructor(Writer& out, const ast::Expression& node, bool object) {
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    out(when(i > 0, ","));
    // In parentheses, a key called `value` is no keyword.
    if (object) {
      const ast::Expression& key = *node.arguments[i++];
      out("KEY", when(!key.isLiteral(), "("), key, when(!key.isLiteral(), ")"), "VALUE");
    }
    writeArgument(out, node, i);
  }
  if (node.json->nullOnNull != object) out(object ? "ABSENT ON NULL" : "NULL ON NULL");
  out(when(node.json->uniqueKeys, "WITH UNIQUE KEYS"));
  writeReturning(out, node);
}

}  // namespace

void writeJsonCall(Writer& out, const ast::Expression& node) {
  out(Keywords{node.text}, NoSpace(), "(");
  if (node.text == "json_object" || node.text == "json_array") {
    writeConstructor(out, node, node.text == "json_object");
  } else {
    writePathInvocation(out, node);
    writeReturning(out, node);
    const JsonBehavior usual = node.text == "json_exists" ? JsonBehavior::kFalse : JsonBehavior::kNull;
    writeResultClauses(out, *node.json, Defaults(node.arguments).subspan(2 + node.names.size()),
                       node.json->onError != usual);
  }
  out(")");
}

void write(Writer& out, const ast::JsonTableColumn& column) {
  using Kind = ast::JsonTableColumn::Kind;
  if (column.kind == Kind::kOrdinality) return out(column.name, "FOR ORDINALITY");
  if (column.kind == Kind::kNested) {
    return out("NESTED PATH", column.path, clause("AS", column.name), "COLUMNS (", column.nested, ")");
  }
  out(column.name, column.type, keywordsOf(column.clauses.returningFormat), clause("PATH", column.path));
  writeResultClauses(out, column.clauses, column.defaults, column.hasOnError);
}

void write(Writer& out, const ast::JsonTablePlan& plan) {
  out(plan.path);
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    if (i > 0) out(Keywords{plan.join});
    const ast::JsonTablePlan& operand = plan.operands[i];
    out(when(!operand.path, "("), operand, when(!operand.path, ")"));
  }
}

void write(Writer& out, const ast::JsonTable& table) {
  out("JSON_TABLE(");
  writePathInvocation(out, *table.source);
  out("COLUMNS (", table.columns, ")", clause("PLAN (", table.plan, ")"),
      clause("PLAN DEFAULT (", keywordList(table.defaultPlan), ")"),
      when(table.errorOnError, "ERROR ON ERROR"), ")");
}

}  // namespace rubato::printing
