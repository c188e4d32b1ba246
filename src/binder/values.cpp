// VALUES.
#include <utility>

#include "binder/expressions.h"
#include "binder/projection.h"
#include "binder/typing.h"

namespace rubato::binder {
namespace {

struct Row {
  std::vector<ExprPtr> values;
  Prerequisites prerequisites;

  // A subquery's result is a column too.
  bool usesColumns() const {
    bool found = false;
    for (const ExprPtr& value : values) forEachColumn(*value, [&](const Column&) { found = true; });
    return found;
  }
};

std::vector<Type> columnTypes(const std::vector<Row>& rows, SourcePosition position) {
  std::vector<Type> types(rows.front().values.size());
  for (const Row& row : rows) {
    if (row.values.size() != types.size()) {
      failAt(position, ErrorCode::kTypeMismatch, "Values rows have mismatched sizes: {} vs {}", types.size(),
             row.values.size());
    }
    for (size_t i = 0; i < types.size(); ++i) {
      types[i] = unify(types[i], row.values[i]->type, "The values of a column", position);
    }
  }
  return types;
}

std::vector<Column> newColumns(const std::vector<Type>& types, Binding& binding) {
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type& type : types) columns.push_back(binding.newColumn("field", type));
  return columns;
}

// A Values node holds no columns, so a row that uses one is a SELECT of its own between such nodes.
std::vector<PlanPtr> planRuns(std::vector<Row> rows, const std::vector<Type>& types, Binding& binding) {
  std::vector<PlanPtr> runs;
  std::vector<std::vector<ExprPtr>> constants;
  const auto endRun = [&] {
    if (constants.empty()) return;
    runs.push_back(binding.plan(Values{newColumns(types, binding), std::exchange(constants, {})}));
  };
  for (Row& row : rows) {
    for (size_t i = 0; i < types.size(); ++i) row.values[i] = coerce(std::move(row.values[i]), types[i]);
    if (!row.usesColumns()) {
      constants.push_back(std::move(row.values));
      continue;
    }
    endRun();
    const PlanPtr input = row.prerequisites.attach(binding, oneEmptyRow(binding));
    Projection projection(binding, *input);
    for (const ExprPtr& value : row.values) projection.add(value, "field");
    runs.push_back(projection.over(input));
  }
  endRun();
  return runs;
}

}  // namespace

Relation planValues(const ast::Values& values, SourcePosition position, const Surroundings& surroundings) {
  Binding& binding = surroundings.binding;
  const Scope scope({}, surroundings.outer);
  std::vector<Row> rows(values.rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].values =
        bindFields(*values.rows[i], {surroundings, Clause::kValues, scope, rows[i].prerequisites});
  }
  const std::vector<Type> types = columnTypes(rows, position);
  std::vector<PlanPtr> runs = planRuns(std::move(rows), types, binding);

  Relation relation{runs.front()};
  if (runs.size() > 1) {
    UnionAll all{newColumns(types, binding)};
    for (const PlanPtr& run : runs) all.sources.push_back(run->outputs());
    relation.plan = binding.plan(std::move(all), std::move(runs));
  }
  for (const Column& column : relation.plan->outputs()) relation.fields.push_back({.column = column});
  return relation;
}

}  // namespace rubato::binder
