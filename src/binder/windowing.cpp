#include "binder/windowing.h"

#include <algorithm>

#include "binder/aggregate_arguments.h"
#include "binder/syntax_search.h"
#include "binder/typing.h"
#include "function/functions.h"

namespace rubato::binder {
namespace {

using ast::Expression;

void refuseNestedWindows(const Expression& operand, std::string_view place) {
  const Expression* nested =
      findNode(operand, [](const Expression& node) { return node.clauses && node.clauses->window; });
  if (nested) {
    failAt(nested->position, ErrorCode::kNestedWindow,
           "Cannot nest window functions or row pattern measures inside {}", place);
  }
}

void checkClauses(const ast::CallClauses& clauses, const WindowFunction& function) {
  if (!clauses.orderBy.empty())
    fail(ErrorCode::kNotSupported, "Window function with ORDER BY is not supported");
  if (clauses.distinct)
    fail(ErrorCode::kNotSupported, "DISTINCT in window function parameters is not supported");
  if (clauses.filter && !function.aggregate) {
    fail(ErrorCode::kFunctionNotAggregate, "FILTER is only valid for aggregation functions");
  }
  const bool givesValues = function.kind >= WindowKind::kLag && function.kind <= WindowKind::kNthValue;
  if (clauses.ignoreNulls && !givesValues) {
    fail(ErrorCode::kNullTreatmentNotAllowed, "Cannot specify null treatment clause for {} function",
         function.name);
  }
}

// All but the frame.
WindowCall bindWindowCall(const Expression& node, const std::string& name, const Site& site) {
  const ast::CallClauses& clauses = *node.clauses;
  for (const auto& argument : node.arguments) refuseNestedWindows(*argument, "window function arguments");
  WindowCall call{.ignoreNulls = clauses.ignoreNulls.value_or(false)};
  if (!node.arguments.empty() && node.arguments.back()->is(ast::ExpressionKind::kLambda)) {
    auto [aggregate, values] = bindAggregateArguments(node, site);
    call.function = {name, WindowKind::kAggregate, aggregate->parameterTypes, aggregate->resultType,
                     aggregate};
    call.arguments = std::move(values);
  } else {
    call.arguments = bindAll(node.arguments, site);
    call.function = resolveWindow(name, typesOf(call.arguments));
  }
  checkClauses(clauses, call.function);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    call.arguments[i] = coerce(call.arguments[i], call.function.parameterTypes[i]);
  }
  if (clauses.filter) call.filter = bindCondition(*clauses.filter, "Filter expression", site);
  call.output = site.binding().newColumn(name, call.function.resultType);
  return call;
}

WindowFrame wholePartition() {
  return {.unit = FrameUnit::kRows, .end = {FrameBound::Kind::kUnboundedFollowing}};
}

// Whether it gives the same result however the rows of a partition are sorted.
bool ignoresOrder(const WindowCall& call) {
  return call.function.aggregate && call.function.aggregate->kind != AggregateKind::kOther &&
         call.frame.start.kind == FrameBound::Kind::kUnboundedPreceding &&
         call.frame.end.kind == FrameBound::Kind::kUnboundedFollowing;
}

}  // namespace

Windowing::Windowing(Binding& binding, const Plan& input, const Windowing* select)
    : binding_(binding), select_(select), keyValues_(binding, input) {}

Site Windowing::operandSite(const Site& site) {
  return {site.surroundings, site.clause, site.scope, prerequisites_, site.aggregation};
}

void Windowing::define(std::span<const ast::NamedWindow> windows, const Site& site) {
  for (const ast::NamedWindow& window : windows) {
    if (named_.contains(window.name.name)) {
      failAt(window.name.position, ErrorCode::kDuplicateWindowName,
             "WINDOW name '{}' specified more than once", window.name.name);
    }
    named_.emplace(window.name.name, bindSpecification(window.window, operandSite(site)));
  }
}

Windowing::Specification Windowing::inherit(const ast::Window& syntax) const {
  if (!syntax.base) return {};
  const ast::Identifier& name = *syntax.base;
  const auto& named = select_ ? select_->named_ : named_;
  const auto found = named.find(name.name);
  if (found == named.end()) {
    failAt(name.position, ErrorCode::kInvalidWindowReference, "Cannot resolve WINDOW name {}", name.name);
  }
  const Specification& base = found->second;
  if (!syntax.partitionBy.empty()) {
    failAt(syntax.partitionBy.front()->position, ErrorCode::kInvalidPartitionBy,
           "WINDOW specification with named WINDOW reference cannot specify PARTITION BY");
  }
  if (!syntax.orderBy.empty() && !base.order.empty()) {
    failAt(syntax.orderBy.front().key->position, ErrorCode::kInvalidOrderBy,
           "Cannot specify ORDER BY if referenced named WINDOW specifies ORDER BY");
  }
  if (base.frame && (syntax.frame || !syntax.orderBy.empty())) {
    failAt(name.position, ErrorCode::kInvalidWindowReference,
           "Cannot reference named WINDOW containing frame specification");
  }
  return base;
}

Windowing::Specification Windowing::bindSpecification(const ast::Window& syntax, const Site& site) {
  Specification result = inherit(syntax);
  for (const Expression* operand : operandsOf(syntax)) refuseNestedWindows(*operand, "window specification");
  for (const auto& key : syntax.partitionBy) {
    const Column column = keyColumn(*key, site);
    if (std::ranges::count(result.partition, column) == 0) result.partition.push_back(column);
  }
  for (const ast::SortItem& item : syntax.orderBy) {
    const Column column = keyColumn(*item.key, site);
    requireOrderable(column.type, item.key->position);
    result.order.push_back({column, item.descending, item.nullsFirst.value_or(false)});
  }
  if (syntax.frame) {
    result.frame =
        withPosition(syntax.position, [&] { return bindFrame(*syntax.frame, result.order, site); });
  }
  return result;
}

Column Windowing::keyColumn(const Expression& node, const Site& site) {
  const ExprPtr value = bindExpression(node, site);
  for (auto [key, end] = keys_.equal_range(value->hash); key != end; ++key) {
    if (sameExpr(*value, *key->second.first)) return key->second.second;
  }
  return keys_.emplace(value->hash, std::pair(value, keyValues_.include(value)))->second.second;
}

Column Windowing::addCall(const Expression& node, const std::string& name, const Site& site) {
  const Site operands = operandSite(site);
  const Specification specification = bindSpecification(*node.clauses->window, operands);
  WindowCall call = bindWindowCall(node, name, operands);
  if (call.function.kind == WindowKind::kLag || call.function.kind == WindowKind::kLead) {
    if (specification.order.empty()) {
      fail(ErrorCode::kMissingOrderBy, "{} function requires an ORDER BY window clause", name);
    }
    if (specification.frame)
      fail(ErrorCode::kInvalidWindowFrame, "Cannot specify window frame for {} function", name);
  }
  if (call.function.readsFrame()) {
    call.frame = specification.frame.value_or(WindowFrame());
    // Without an order, all rows are peers.
    if (specification.order.empty() && call.frame.unit != FrameUnit::kRows) call.frame = wholePartition();
  }
  return windowFor(specification).calls.emplace_back(std::move(call)).output;
}

Window& Windowing::windowFor(const Specification& specification) {
  decltype(positions_)::key_type key;
  for (const Column& column : specification.partition) key.first.push_back(column.id);
  std::ranges::sort(key.first);
  for (const SortKey& sort : specification.order) {
    key.second.push_back(uint64_t{sort.column.id} * 4 + (sort.descending ? 2 : 0) + sort.nullsFirst);
  }
  binding_.grow(std::ssize(key.first) + std::ssize(key.second));
  const auto [entry, isNew] = positions_.try_emplace(std::move(key), windows_.size());
  if (isNew) windows_.push_back({specification.partition, specification.order});
  return windows_[entry->second];
}

// Totals of whole partitions move to a window that sorts by the same partitions anyway.
void Windowing::shareSorts() {
  for (auto entry = positions_.begin(); entry != positions_.end(); ++entry) {
    const auto next = std::next(entry);
    if (!entry->first.second.empty() || next == positions_.end() || next->first.first != entry->first.first)
      continue;
    std::vector<WindowCall>& calls = windows_[entry->second].calls;
    std::ranges::copy_if(calls, std::back_inserter(windows_[next->second].calls), ignoresOrder);
    std::erase_if(calls, ignoresOrder);
  }
}

PlanPtr Windowing::over(PlanPtr input) {
  if (windows_.empty() && named_.empty()) return input;
  PlanPtr plan = prerequisites_.attach(binding_, std::move(input));
  keyValues_.includeAll(plan->outputs());
  plan = keyValues_.over(std::move(plan));
  shareSorts();
  for (Window& window : windows_) {
    if (!window.calls.empty()) plan = binding_.plan(std::move(window), {std::move(plan)});
  }
  return plan;
}

}  // namespace rubato::binder
