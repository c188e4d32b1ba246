// Row patterns, table functions and routines.
#include "sql/printer_writer.h"

namespace rubato::printing {
namespace {

using PatternKind = ast::RowPattern::Kind;

// Higher binds tighter.
int precedenceOf(const ast::RowPattern& pattern) {
  if (pattern.kind == PatternKind::kAlternatives) return 0;
  if (pattern.kind == PatternKind::kSequence) return 1;
  return pattern.kind == PatternKind::kRepeated ? 2 : 3;
}

void writeOperands(Writer& out, const ast::RowPattern& pattern, const char* separator) {
  for (size_t i = 0; i < pattern.children.size(); ++i) {
    const ast::RowPattern& child = pattern.children[i];
    const bool parentheses =
        precedenceOf(child) <= precedenceOf(pattern) || (child.variable && child.variable->name == "permute");
    out(when(i > 0, separator), when(parentheses, "("), child, when(parentheses, ")"));
  }
}

void writeQuantifier(Writer& out, const ast::RowPattern& pattern) {
  const auto bound = [](std::optional<int64_t> count) { return count ? std::to_string(*count) : ""; };
  const std::string range = fmt::format("{{{},{}}}", bound(pattern.atLeast), bound(pattern.atMost));
  const std::string symbol = range == "{,}" ? "*" : range == "{1,}" ? "+" : range == "{,1}" ? "?" : range;
  out(NoSpace(), Keywords{symbol + when(pattern.reluctant, "?")});
}

void writeSteps(Writer& out, const ast::RoutineBranch& branch) {
  for (const ast::RoutineStep& step : branch.steps) out(step, ";");
}

void writeConditional(Writer& out, const ast::RoutineStep& step) {
  const bool isCase = step.keyword == "case";
  out(Keywords{step.keyword}, step.value);
  for (size_t i = 0; i < step.branches.size(); ++i) {
    const ast::RoutineBranch& branch = step.branches[i];
    out(clause(isCase ? "WHEN" : when(i > 0, "ELSEIF"), branch.condition, "THEN"),
        when(!branch.condition, "ELSE"));
    writeSteps(out, branch);
  }
  out("END", Keywords{step.keyword});
}

// A loop, or BEGIN ... END.
void writeBlock(Writer& out, const ast::RoutineStep& step) {
  out(clause("", step.names, ":"), Keywords{step.keyword});
  if (step.keyword == "while") out(step.value, "DO");
  writeSteps(out, step.branches.front());
  if (step.keyword == "repeat") out("UNTIL", step.value);
  out("END");
  if (step.keyword != "begin") out(Keywords{step.keyword});
}

}  // namespace

void write(Writer& out, const ast::Property& property) {
  out(property.name, "=", property.value, when(!property.value, "DEFAULT"));
}

// ---- Row patterns ----

void write(Writer& out, const ast::RowPattern& pattern) {
  switch (pattern.kind) {
    case PatternKind::kVariable:
      return out(pattern.variable);
    case PatternKind::kEmpty:
      return out("()");
    case PatternKind::kStart:
      return out("^");
    case PatternKind::kEnd:
      return out("$");
    case PatternKind::kSequence:
      return writeOperands(out, pattern, "");
    case PatternKind::kAlternatives:
      return writeOperands(out, pattern, "|");
    case PatternKind::kPermutation:
      return out("PERMUTE(", pattern.children, ")");
    case PatternKind::kExcluded:
      return out("{-", pattern.children, "-}");
    case PatternKind::kRepeated:
      writeOperands(out, pattern, "");
      return writeQuantifier(out, pattern);
  }
}

void write(Writer& out, const ast::NamedExpression& measure) { out(measure.value, "AS", measure.name); }
void write(Writer& out, const ast::VariableSubset& subset) { out(subset.name, "= (", subset.variables, ")"); }

void write(Writer& out, const ast::RowMatching& matching) {
  out(when(!matching.skip.empty(), "AFTER MATCH SKIP"), Keywords{matching.skip}, matching.skipTarget,
      Keywords{matching.searchMode}, clause("PATTERN (", matching.pattern, ")"),
      clause("SUBSET", matching.subsets));
  for (size_t i = 0; i < matching.definitions.size(); ++i) {
    out(i == 0 ? "DEFINE" : ",", matching.definitions[i].name, "AS", matching.definitions[i].value);
  }
}

void write(Writer& out, const ast::MatchRecognize& match) {
  out("MATCH_RECOGNIZE (", clause("PARTITION BY", match.partitionBy), clause("ORDER BY", match.orderBy),
      clause("MEASURES", match.matching.measures), Keywords{match.rowsPerMatch}, match.matching, ")");
}

// ---- Table functions ----

void write(Writer& out, const ast::TableArgument& argument) {
  const auto* aliased = std::get_if<ast::AliasedRelation>(&argument.table->node);
  const ast::Relation& table = aliased ? *aliased->input : *argument.table;
  const bool named = std::holds_alternative<ast::TableReference>(table.node);
  out("TABLE", when(named, "("), table, when(named, ")"));
  if (aliased) out("AS", aliased->alias, inParentheses(aliased->columns));
  out(clause("PARTITION BY (", argument.partitionBy, ")"), Keywords{argument.whenEmpty},
      when(!argument.whenEmpty.empty(), "WHEN EMPTY"), clause("ORDER BY (", argument.orderBy, ")"));
}

void write(Writer& out, const ast::DescriptorField& field) { out(field.name, field.type); }

void write(Writer& out, const ast::Descriptor& descriptor) {
  out(clause("DESCRIPTOR(", descriptor.fields, ")"),
      when(descriptor.fields.empty(), "CAST(NULL AS DESCRIPTOR)"));
}

void write(Writer& out, const ast::TableFunctionArgument& argument) {
  out(clause("", argument.name, "=>"), argument.value);
}

void write(Writer& out, const ast::TableFunction& function) {
  out("TABLE(", function.name, NoSpace(), "(", function.arguments);
  for (size_t i = 0; i < function.copartitions.size(); ++i) {
    out(i == 0 ? "COPARTITION" : ",", "(", function.copartitions[i], ")");
  }
  out("))");
}

// ---- Routines ----

void write(Writer& out, const ast::RoutineStep& step) {
  if (step.keyword == "case" || step.keyword == "if") return writeConditional(out, step);
  if (!step.branches.empty()) return writeBlock(out, step);
  out(Keywords{step.keyword}, step.names, step.type);
  if (step.keyword == "set") return out("=", step.value);
  out(clause(when(step.keyword == "declare", "DEFAULT"), ValueExpression{step.value}));
}

void write(Writer& out, const ast::RoutineParameter& parameter) { out(parameter.name, parameter.type); }

void write(Writer& out, const ast::Routine& routine) {
  out("FUNCTION", routine.name, NoSpace(), "(", routine.parameters, ") RETURNS", routine.returns,
      clause("LANGUAGE", routine.language));
  writeSeparated(out, keywordList(routine.traits), "");
  out(clause("COMMENT", routine.comment), clause("WITH (", routine.properties, ")"));
  const auto* foreign = std::get_if<std::string>(&routine.body);
  if (!foreign) return out(std::get<ast::RoutineStep>(routine.body));
  const std::string closed = *foreign + "$$";
  invariant(closed.find("$$") == foreign->size(), "the body of a routine cannot hold its own delimiter");
  out.token("AS $$" + closed);
}

void write(Writer& out, const ast::SessionSetting& setting) { out(setting.name, "=", setting.value); }

void write(Writer& out, const ast::QueryPrelude& prelude) {
  out(clause("WITH SESSION", prelude.settings), clause("WITH", prelude.functions));
}

}  // namespace rubato::printing
