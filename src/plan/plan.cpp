#include "plan/plan.h"

#include <algorithm>

#include "function/functions.h"

namespace rubato {
namespace {

using Columns = std::vector<Column>;

Columns joined(const Columns& first, const Columns& second) {
  Columns both;
  both.reserve(first.size() + second.size());
  both.insert(both.end(), first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

struct OutputsOf {
  const std::vector<PlanPtr>& inputs;

  const Columns& input(size_t index) const { return inputs[index]->outputs(); }

  template <typename T>
  Columns operator()(const T& operation) const {
    if constexpr (requires { operation.columns; }) {
      return operation.columns;
    } else {
      return input(0);
    }
  }

  Columns operator()(const Scan& scan) const {
    Columns outputs;
    outputs.reserve(scan.outputCount);
    for (size_t i = 0; i < scan.outputCount; ++i) outputs.push_back(scan.columns[i].column);
    return outputs;
  }

  Columns operator()(const Aggregate& aggregate) const {
    Columns outputs = aggregate.keys;
    for (const AggregateCall& call : aggregate.calls) outputs.push_back(call.output);
    return outputs;
  }

  Columns operator()(const Window& window) const {
    Columns outputs = input(0);
    for (const WindowCall& call : window.calls) outputs.push_back(call.output);
    return outputs;
  }

  Columns operator()(const Unnest& unnest) const {
    Columns outputs = input(0);
    for (const Columns& elements : unnest.elements) outputs = joined(outputs, elements);
    if (unnest.ordinality) outputs.push_back(*unnest.ordinality);
    return outputs;
  }

  Columns operator()(const Join& join) const {
    switch (join.kind) {
      case JoinKind::kSemi:
      case JoinKind::kAnti:
        return input(0);
      case JoinKind::kRightSemi:
      case JoinKind::kRightAnti:
        return input(1);
      case JoinKind::kMark:
        return joined(input(0), {join.mark});
      default:
        return joined(input(0), input(1));
    }
  }
};

}  // namespace

bool dropsUnmatchedLeftRows(JoinKind kind) {
  using enum JoinKind;
  return kind == kInner || kind == kRight || kind == kSemi || kind == kRightSemi || kind == kRightAnti;
}

bool dropsUnmatchedRightRows(JoinKind kind) {
  return kind != JoinKind::kRight && kind != JoinKind::kFull && kind != JoinKind::kRightAnti;
}

Plan::Plan(Operation operation, std::vector<PlanPtr> inputs)
    : operation_(std::move(operation)),
      inputs_(std::move(inputs)),
      outputs_(std::visit(OutputsOf{inputs_}, operation_)) {}

Plan::~Plan() = default;

bool Plan::produces(ColumnId id) const {
  return std::ranges::find(outputs_, id, &Column::id) != outputs_.end();
}

PlanPtr makePlan(Plan::Operation operation, std::vector<PlanPtr> inputs) {
  return std::make_shared<Plan>(std::move(operation), std::move(inputs));
}

PlanPtr withInputs(const PlanPtr& plan, std::vector<PlanPtr> inputs) {
  return inputs == plan->inputs() ? plan : makePlan(plan->operation(), std::move(inputs));
}

WindowCall rankingCall(std::string_view name, Column output) {
  return {.output = std::move(output), .function = resolveWindow(name, {})};
}

Column PlanIds::newColumn(std::string name, Type type) {
  names_.push_back(std::move(name));
  return {static_cast<ColumnId>(names_.size() - 1), std::move(type)};
}

}  // namespace rubato
