// Computes an aggregation or a small build side once if the plan holds it several times. Other subplans
// stay apart: storing all of their rows costs much, and shuts out the runtime filters of each reader.
#include <map>

#include "optimizer/estimates.h"
#include "optimizer/rules.h"

namespace rubato {
namespace {

constexpr double kMaxSharedBuildRows = 1e5;

// A node apart from its column ids. Columns are named by position, and inputs by their own shapes' numbers.
struct Shape {
  std::vector<int64_t> numbers;
  std::vector<std::string> names;
  std::vector<size_t> expressions;

  auto operator<=>(const Shape&) const = default;
};

// What forEachPart does not tell about an operation.
struct AttributeWriter {
  Shape& shape;

  void add(std::initializer_list<int64_t> numbers) const {
    shape.numbers.insert(shape.numbers.end(), numbers);
  }
  void add(const std::vector<SortKey>& keys) const {
    for (const SortKey& key : keys) add({key.descending, key.nullsFirst});
  }

  template <typename Operation>
  void operator()(const Operation&) const {}
  void operator()(const Scan& scan) const {
    shape.names = {scan.table->name().toString(), scan.table->estimatesVersion()};
    for (const ScanColumn& column : scan.columns) add({static_cast<int64_t>(column.tableIndex)});
  }
  void operator()(const Values& values) const { add({std::ssize(values.rows)}); }
  void operator()(const Expand& expand) const { add({std::ssize(expand.projections)}); }
  void operator()(const Aggregate& aggregate) const {
    for (const AggregateCall& call : aggregate.calls) {
      shape.names.push_back(call.function->name);
      add({std::ssize(call.arguments), call.filter != nullptr, call.distinct});
    }
  }
  void operator()(const Sort& sort) const {
    add(sort.keys);
    add({sort.limit.value_or(-1)});
  }
  void operator()(const Limit& limit) const { add({limit.offset, limit.count.value_or(-1)}); }
  void operator()(const Window& window) const {
    add(window.order);
    add({std::ssize(window.partition), window.maxRank.value_or(-1)});
    for (const WindowCall& call : window.calls) {
      shape.names.push_back(call.function.name);
      add({std::ssize(call.arguments), call.filter != nullptr, call.ignoreNulls,
           static_cast<int64_t>(call.frame.unit), static_cast<int64_t>(call.frame.start.kind),
           static_cast<int64_t>(call.frame.end.kind)});
    }
  }
  void operator()(const Unnest& unnest) const { add({unnest.outer}); }
  void operator()(const Shared& shared) const { add({shared.id}); }
  void operator()(const Join& join) const {
    add({static_cast<int64_t>(join.kind), join.condition != nullptr});
    for (const JoinKey& key : join.keys) add({key.nullsEqual});
  }
};

using SharedIds = std::unordered_set<uint32_t>;

// Whether the plan is a Shared whose input has been visited. Otherwise it counts as visited from now on.
bool seenBefore(const Plan& plan, SharedIds& seen) {
  return plan.as<Shared>() && !seen.insert(plan.as<Shared>()->id).second;
}

void collectTables(const Plan& plan, std::vector<std::string>& names, SharedIds& seen) {
  if (const auto* scan = plan.as<Scan>()) names.push_back(scan->table->name().table);
  if (seenBefore(plan, seen)) return;
  for (const PlanPtr& input : plan.inputs()) collectTables(*input, names, seen);
}

bool scansATableTwice(const Plan& plan) {
  std::vector<std::string> names;
  SharedIds seen;
  collectTables(plan, names, seen);
  std::ranges::sort(names);
  return std::ranges::adjacent_find(names) != names.end();
}

// A whole table gives no useful runtime filter, but may get one.
bool isFiltered(const Plan& plan) {
  if (plan.as<Filter>() || (plan.as<Scan>() && !plan.as<Scan>()->filters.empty())) return true;
  return !plan.as<Shared>() &&
         std::ranges::any_of(plan.inputs(), [](const PlanPtr& input) { return isFiltered(*input); });
}

class SubplanSharer {
 public:
  explicit SubplanSharer(RuleContext& context) : context_(context) {}

  PlanPtr run(const PlanPtr& plan) {
    classify(*plan);
    countReaders(plan, false);
    return rewrite(plan);
  }

 private:
  // Subplans that give the same rows, column for column.
  struct Class {
    size_t copies = 0;
    size_t readers = 0;
    uint32_t sharedId = 0;
    PlanPtr sharedInput;
  };

  int64_t classify(const Plan& plan) {
    Shape shape{{static_cast<int64_t>(plan.operation().index()), std::ssize(plan.outputs())}};
    std::unordered_map<ColumnId, ExprPtr> positions;
    const auto positionOf = [&](const Column& column) {
      const auto position = static_cast<ColumnId>(positions.size());
      return positions.try_emplace(column.id, makeColumn({position, column.type})).first->second->column;
    };
    if (!plan.as<Shared>()) {
      for (const PlanPtr& input : plan.inputs()) {
        shape.numbers.push_back(classify(*input));
        for (const Column& column : input->outputs()) positionOf(column);
      }
    } else if (!seenBefore(plan, classified_)) {
      classify(*plan.input());
    }
    std::visit(AttributeWriter{shape}, plan.operation());
    bool repeatable = !plan.as<Materialized>();
    forEachPart(
        plan, [&](const Column& column) { shape.numbers.push_back(positionOf(column)); },
        [&](const ExprPtr& expr) {
          repeatable &= expr->deterministic;
          shape.expressions.push_back(numberOf(substitute(expr, positions)));
        });
    if (!repeatable) shape.numbers.push_back(std::ssize(classes_));
    const auto [entry, added] = numberOfShape_.try_emplace(std::move(shape), classes_.size());
    if (added) classes_.emplace_back();
    ++classes_[entry->second].copies;
    return classOf_[&plan] = entry->second;
  }

  size_t numberOf(ExprPtr expr) {
    return numberOfExpr_.try_emplace(std::move(expr), numberOfExpr_.size()).first->second;
  }

  // What lies inside a second copy is not read again.
  void countReaders(const PlanPtr& plan, bool built) {
    if (seenBefore(*plan, counted_)) return;
    Class& same = classes_[classOf_.at(plan.get())];
    const auto isSmall = [&] { return isFiltered(*plan) && estimator_.rows(plan) <= kMaxSharedBuildRows; };
    const bool worthSharing = same.copies > 1 && (plan->as<Aggregate>() || (built && isSmall()));
    if (worthSharing && ++same.readers > 1) return;
    for (size_t i = 0; i < plan->inputs().size(); ++i)
      countReaders(plan->input(i), plan->as<Join>() && i == 1);
  }

  PlanPtr rewrite(const PlanPtr& plan) {
    const auto rewriteInputs = [&] {
      return rewriteInputs_(plan, [this](const PlanPtr& input) { return rewrite(input); });
    };
    Class& same = classes_[classOf_.at(plan.get())];
    if (same.readers < 2) return rewriteInputs();
    if (!same.sharedInput) {
      context_.fired(step::kShareSubplan);
      same.sharedInput = withNewIds(rewriteInputs(), context_.ids());
      same.sharedId = context_.ids().newSharedId();
    }
    return makePlan(Shared{same.sharedId, plan->outputs()}, {same.sharedInput});
  }

  RuleContext& context_;
  Estimator estimator_{context_.settings()};
  InputRewriter rewriteInputs_;
  SharedIds classified_;
  SharedIds counted_;
  std::map<Shape, int64_t> numberOfShape_;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> numberOfExpr_;
  std::unordered_map<const Plan*, int64_t> classOf_;
  std::vector<Class> classes_;
};

}  // namespace

PlanPtr shareSubplans(const PlanPtr& plan, RuleContext& context) {
  return scansATableTwice(*plan) ? SubplanSharer(context).run(plan) : plan;
}

}  // namespace rubato
