#pragma once

#include <span>
#include <string>
#include <unordered_set>

#include "binder/binding.h"

namespace rubato::binder {

// Collects the columns of a Project. An input column keeps its id the first time that it is added.
class Projection {
 public:
  // Columns made after this also count as input: those of aggregates and subqueries still to come.
  Projection(Binding& binding, const Plan& input);

  // A column of its own, whatever has been added before.
  Column add(const ExprPtr& value, const std::string& name = {});
  // The same, unless the value is a column that is already there.
  Column include(const ExprPtr& value, const std::string& name = {});
  // These are columns of the input.
  void includeAll(std::span<const Column> columns);

  // The input itself, if the Project would change nothing.
  PlanPtr over(PlanPtr input);

 private:
  Binding& binding_;
  ColumnId firstNewId_;
  std::unordered_set<ColumnId> inputs_;
  std::unordered_set<ColumnId> outputs_;
  Project project_;
};

// Exactly these columns of the input.
PlanPtr keepColumns(Binding& binding, PlanPtr input, std::span<const Column> columns);

}  // namespace rubato::binder
