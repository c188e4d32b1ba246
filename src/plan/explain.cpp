#include "plan/explain.h"

#include <unordered_map>
#include <unordered_set>

#include "plan/stage_result.h"

namespace rubato {
namespace {

// A longer VALUES is shown by its size alone.
constexpr size_t kMaxValuesShown = 4;

template <typename Items, typename ToText>
std::string listOf(const Items& items, ToText toText) {
  std::string text;
  for (const auto& item : items) {
    if (&item != &*std::begin(items)) text += ", ";
    text += toText(item);
  }
  return text;
}

std::string_view nameOf(JoinKind kind) {
  constexpr std::string_view kNames[] = {"Inner", "Left", "Right",     "Full",      "Single",
                                         "Semi",  "Anti", "RightSemi", "RightAnti", "Mark"};
  return kNames[static_cast<size_t>(kind)];
}

class PlanPrinter {
 public:
  PlanPrinter(const PlanIds& ids, FunctionRef<std::string(const Plan&)> remark)
      : ids_(ids), remark_(remark) {}

  std::string print(const Plan& plan) && {
    nameScannedColumns(plan);
    shown_.clear();
    print(plan, 0);
    return std::move(text_);
  }

 private:
  bool isRepeat(const Plan& plan) {
    return plan.as<Shared>() && !shown_.insert(plan.as<Shared>()->id).second;
  }

  // So that the tables' columns get the plain names, in the order of the scans.
  void nameScannedColumns(const Plan& plan) {
    if (isRepeat(plan)) return;
    if (const auto* scan = plan.as<Scan>()) {
      for (const ScanColumn& column : scan->columns) name(column.column.id);
    }
    for (const PlanPtr& input : plan.inputs()) nameScannedColumns(*input);
  }

  void print(const Plan& plan, size_t depth) {
    text_.append(2 * depth, ' ');
    text_ += std::visit([&](const auto& operation) { return describe(operation); }, plan.operation());
    if (const std::string remark = remark_(plan); !remark.empty()) text_ += "  " + remark;
    text_ += '\n';
    if (isRepeat(plan)) return;
    for (const PlanPtr& input : plan.inputs()) print(*input, depth + 1);
  }

  // Columns that share a name get _2, _3 and so on.
  const std::string& name(ColumnId id) {
    std::string& name = names_[id];
    if (!name.empty()) return name;
    const std::string base = ids_.nameOf(id).empty() ? "expr" : ids_.nameOf(id);
    int& uses = uses_[base];
    do {
      name = ++uses == 1 ? base : fmt::format("{}_{}", base, uses);
    } while (!taken_.insert(name).second);
    return name;
  }

  std::string text(const Column& column) { return name(column.id); }
  std::string text(const ScanColumn& column) { return text(column.column); }
  std::string text(const ExprPtr& expr) {
    return toString(*expr, [this](ColumnId id) { return name(id); });
  }
  std::string text(const SortKey& key) {
    return text(key.column) + (key.descending ? " DESC" : "") + (key.nullsFirst ? " NULLS FIRST" : "");
  }
  std::string text(const JoinKey& key) {
    std::string left = text(key.left);
    return left + (key.nullsEqual ? " IS NOT DISTINCT FROM " : " = ") + text(key.right);
  }
  std::string text(const AggregateCall& call) {
    std::string result =
        text(call.output) + " := " + call.function->name + (call.distinct ? "(DISTINCT " : "(");
    result += (call.arguments.empty() ? "*" : list(call.arguments)) + ")";
    return result + clause("FILTER", call.filter);
  }
  std::string text(const FrameBound& bound) {
    constexpr std::string_view kNames[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                           "UNBOUNDED FOLLOWING"};
    return (bound.offset ? text(bound.offset) : "").append(kNames[static_cast<size_t>(bound.kind)]);
  }
  // Nothing for the default frame.
  std::string text(const WindowFrame& frame) {
    if (frame.unit == FrameUnit::kRange && frame.start.kind == FrameBound::Kind::kUnboundedPreceding &&
        frame.end.kind == FrameBound::Kind::kCurrentRow) {
      return "";
    }
    constexpr std::string_view kUnits[] = {"ROWS", "RANGE", "GROUPS"};
    const std::string start = text(frame.start);
    return fmt::format(" {} BETWEEN {} AND {}", kUnits[static_cast<size_t>(frame.unit)], start,
                       text(frame.end));
  }
  std::string text(const WindowCall& call) {
    std::string result = text(call.output) + " := " + call.function.name;
    result += "(" + list(call.arguments) + (call.ignoreNulls ? ") IGNORE NULLS" : ")");
    result += clause("FILTER", call.filter);
    return result + text(call.frame);
  }
  template <typename T>
  std::string text(const std::vector<T>& items) {
    return "[" + list(items) + "]";
  }
  template <typename Items>
  std::string list(const Items& items) {
    return listOf(items, [&](const auto& item) { return text(item); });
  }
  std::string clause(std::string_view keyword, const ExprPtr& expr) {
    return expr ? fmt::format(" {} {}", keyword, text(expr)) : "";
  }

  std::string describe(const Scan& scan) {
    const std::string columns = list(std::span(scan.columns).first(scan.outputCount));
    const ExprPtr filter = scan.filters.empty() ? nullptr : makeAnd(scan.filters);
    const std::optional<std::string> remote = scan.table->remoteQuery(scan);
    std::string subfields;
    for (const ScanColumn& column : scan.columns) {
      const std::string parts = scan.table->describeSubfields(column.tableIndex);
      if (!parts.empty()) subfields += (subfields.empty() ? " subfields: " : ", ") + parts;
    }
    return fmt::format("Scan {} [{}]{}{}{}", scan.table->name().toString(), columns, clause("where", filter), subfields,
                       remote ? " remote: " + *remote : "");
  }

  std::string describe(const Values& values) {
    const std::string head = "Values " + text(values.columns);
    if (values.rows.empty() || values.rows.size() > kMaxValuesShown) {
      return fmt::format("{} {} rows", head, values.rows.size());
    }
    return head + " " + list(values.rows);
  }

  std::string describe(const Materialized& materialized) {
    return fmt::format("Result of stage {} {}", materialized.result->stage(), text(materialized.columns));
  }

  std::string describe(const Filter& filter) { return "Filter " + text(filter.predicate); }

  std::string describe(const Project& project) {
    const auto item = [&](const Column& column) {
      const ExprPtr& expr = project.expressions[&column - project.columns.data()];
      const std::string output = text(column);
      return expr->is(ExprKind::kColumn) && expr->column == column.id ? output : output + " := " + text(expr);
    };
    return "Project [" + listOf(project.columns, item) + "]";
  }

  std::string describe(const Expand& expand) {
    const std::string head = "Expand " + text(expand.columns);
    return head + " from " + list(expand.projections);
  }

  std::string describe(const Aggregate& aggregate) {
    const std::string keys = aggregate.keys.empty() ? "" : " by " + text(aggregate.keys);
    return "Aggregate" + keys + (aggregate.calls.empty() ? "" : " " + text(aggregate.calls));
  }

  std::string describe(const Sort& sort) {
    return (sort.limit ? fmt::format("TopN {} ", *sort.limit) : "Sort ") + text(sort.keys);
  }

  static std::string describe(const Limit& limit) {
    return "Limit " + (limit.count ? std::to_string(*limit.count) : "ALL") +
           (limit.offset > 0 ? fmt::format(" offset {}", limit.offset) : "");
  }

  std::string describe(const Window& window) {
    std::string line = "Window " + text(window.calls);
    if (!window.partition.empty()) line += " partition " + text(window.partition);
    if (!window.order.empty()) line += " order " + text(window.order);
    return window.maxRank ? fmt::format("{} top {}", line, *window.maxRank) : line;
  }

  std::string describe(const Unnest& unnest) {
    std::string line = (unnest.outer ? "LeftUnnest " : "Unnest ") + text(unnest.collections);
    line += " as " + list(unnest.elements);
    return unnest.ordinality ? line + " ordinality " + text(*unnest.ordinality) : line;
  }

  std::string describe(const Shared& shared) {
    const size_t number = sharedNumbers_.try_emplace(shared.id, sharedNumbers_.size() + 1).first->second;
    return fmt::format("Shared #{} {}", number, text(shared.columns));
  }

  std::string describe(const Join& join) {
    const bool cross = join.kind == JoinKind::kInner && join.keys.empty() && !join.condition;
    std::string line =
        fmt::format("{}{}Join", join.correlated ? "Correlated" : "", cross ? "Cross" : nameOf(join.kind));
    if (!join.keys.empty()) line += " " + text(join.keys);
    line += clause("where", join.condition);
    if (join.kind != JoinKind::kMark) return line;
    line += " as " + text(join.mark);
    return line + clause("testing", join.markTest);
  }

  std::string describe(const UnionAll& all) {
    const std::string head = "UnionAll " + text(all.columns);
    return head + " from " + list(all.sources);
  }

  const PlanIds& ids_;
  FunctionRef<std::string(const Plan&)> remark_;
  std::string text_;
  std::unordered_map<ColumnId, std::string> names_;
  std::unordered_map<std::string, int> uses_;
  std::unordered_set<std::string> taken_;
  std::unordered_set<uint32_t> shown_;
  std::unordered_map<uint32_t, size_t> sharedNumbers_;
};

}  // namespace

std::string explainPlan(const Plan& plan, const PlanIds& ids, FunctionRef<std::string(const Plan&)> remark) {
  return PlanPrinter(ids, remark).print(plan);
}

}  // namespace rubato
