#include "plan/plan_text.h"

namespace rubato {

std::string joinName(const Join& join) {
  constexpr std::string_view kNames[] = {"Inner", "Left", "Right",     "Full",      "Single",
                                         "Semi",  "Anti", "RightSemi", "RightAnti", "Mark"};
  const bool cross = join.kind == JoinKind::kInner && join.keys.empty() && !join.condition;
  return fmt::format("{}{}Join", join.correlated ? "Correlated" : "",
                     cross ? "Cross" : kNames[static_cast<size_t>(join.kind)]);
}

void PlanText::nameScannedColumns(const Plan& plan) {
  if (plan.as<Shared>() && !namedShared_.insert(plan.as<Shared>()->id).second) return;
  if (const auto* scan = plan.as<Scan>()) {
    for (const ScanColumn& column : scan->columns) name(column.column.id);
  }
  for (const PlanPtr& input : plan.inputs()) nameScannedColumns(*input);
}

// Columns that share a name get _2, _3 and so on.
const std::string& PlanText::name(ColumnId id) {
  std::string& name = names_[id];
  if (!name.empty()) return name;
  const std::string base = ids_.nameOf(id).empty() ? "expr" : ids_.nameOf(id);
  int& uses = uses_[base];
  do {
    name = ++uses == 1 ? base : fmt::format("{}_{}", base, uses);
  } while (!taken_.insert(name).second);
  return name;
}

std::string PlanText::text(const Column& column) { return name(column.id); }

std::string PlanText::text(const ScanColumn& column) { return text(column.column); }

std::string PlanText::text(const ExprPtr& expr) {
  return toString(*expr, [this](ColumnId id) { return name(id); });
}

std::string PlanText::text(const SortKey& key) {
  return text(key.column) + (key.descending ? " DESC" : "") + (key.nullsFirst ? " NULLS FIRST" : "");
}

std::string PlanText::text(const JoinKey& key) {
  std::string left = text(key.left);
  return left + (key.nullsEqual ? " IS NOT DISTINCT FROM " : " = ") + text(key.right);
}

std::string PlanText::text(const AggregateCall& call) {
  std::string result =
      text(call.output) + " := " + call.function->name + (call.distinct ? "(DISTINCT " : "(");
  result += (call.arguments.empty() ? "*" : list(call.arguments)) + ")";
  return result + clause("FILTER", call.filter);
}

std::string PlanText::text(const FrameBound& bound) {
  constexpr std::string_view kNames[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                         "UNBOUNDED FOLLOWING"};
  return (bound.offset ? text(bound.offset) : "").append(kNames[static_cast<size_t>(bound.kind)]);
}

// Nothing for the default frame.
std::string PlanText::text(const WindowFrame& frame) {
  if (frame.unit == FrameUnit::kRange && frame.start.kind == FrameBound::Kind::kUnboundedPreceding &&
      frame.end.kind == FrameBound::Kind::kCurrentRow) {
    return "";
  }
  constexpr std::string_view kUnits[] = {"ROWS", "RANGE", "GROUPS"};
  const std::string start = text(frame.start);
  return fmt::format(" {} BETWEEN {} AND {}", kUnits[static_cast<size_t>(frame.unit)], start,
                     text(frame.end));
}

std::string PlanText::text(const WindowCall& call) {
  std::string result = text(call.output) + " := " + call.function.name;
  result += "(" + list(call.arguments) + (call.ignoreNulls ? ") IGNORE NULLS" : ")");
  result += clause("FILTER", call.filter);
  return result + text(call.frame);
}

std::string PlanText::clause(std::string_view keyword, const ExprPtr& expr) {
  return expr ? fmt::format(" {} {}", keyword, text(expr)) : "";
}

}  // namespace rubato
