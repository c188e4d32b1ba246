#pragma once

#include <vector>

#include "binder/binding.h"

namespace rubato::binder {

// Columns that an expression uses and that its input does not have yet: the results of its subqueries,
// and operands that must be computed only once. They are attached when the input is known.
class Prerequisites {
 public:
  // `join` is kSingle or kMark; whether it is correlated is found out here.
  void addSubquery(Join join, PlanPtr subquery, SourcePosition position);
  void addValue(Column column, ExprPtr value, SourcePosition position);

  bool empty() const { return steps_.empty(); }
  PlanPtr attach(Binding& binding, PlanPtr input) const;
  // For the ON of an outer join: each goes to the side that it uses. NOT_SUPPORTED if it uses both.
  void attachToSides(Binding& binding, PlanPtr& left, PlanPtr& right) const;
  // For a lambda's body, which has no input and no subqueries: the values are computed within the expression.
  ExprPtr attachWithin(ExprPtr body) const;

 private:
  // Either a subquery or a value.
  struct Step {
    Join join;
    PlanPtr subquery;
    Column column;
    ExprPtr value;
    SourcePosition position;

    bool uses(const Plan& input) const;
    PlanPtr attach(Binding& binding, PlanPtr input) const;
  };

  std::vector<Step> steps_;
};

// Whether any expression within `plan` uses an output of `source`.
bool usesOutputs(const Plan& plan, const Plan& source);

}  // namespace rubato::binder
