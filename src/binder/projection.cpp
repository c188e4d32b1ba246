#include "binder/projection.h"

namespace rubato::binder {

Projection::Projection(Binding& binding, const Plan& input)
    : binding_(binding), firstNewId_(binding.nextColumnId()) {
  for (const Column& column : input.outputs()) inputs_.insert(column.id);
}

Column Projection::add(const ExprPtr& value, const std::string& name) {
  const bool isColumn = value->is(ExprKind::kColumn);
  Column column{value->column, value->type};
  const bool isInput = isColumn && (column.id >= firstNewId_ || inputs_.contains(column.id));
  if (!isInput || outputs_.contains(column.id)) {
    column = binding_.newColumn(!name.empty() ? name
                                : isColumn    ? binding_.nameOf(column)
                                              : "expr",
                                value->type);
  }
  outputs_.insert(column.id);
  project_.columns.push_back(column);
  project_.expressions.push_back(value);
  return column;
}

Column Projection::include(const ExprPtr& value, const std::string& name) {
  if (value->is(ExprKind::kColumn) && outputs_.contains(value->column)) return {value->column, value->type};
  return add(value, name);
}

void Projection::includeAll(std::span<const Column> columns) {
  for (const Column& column : columns) {
    inputs_.insert(column.id);
    include(makeColumn(column));
  }
}

PlanPtr Projection::over(PlanPtr input) {
  if (project_.columns == input->outputs()) return input;
  return binding_.plan(std::move(project_), {std::move(input)});
}

PlanPtr keepColumns(Binding& binding, PlanPtr input, std::span<const Column> columns) {
  Projection projection(binding, *input);
  projection.includeAll(columns);
  return projection.over(std::move(input));
}

}  // namespace rubato::binder
