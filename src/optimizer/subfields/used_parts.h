#pragma once

#include <unordered_map>

#include "plan/plan.h"
#include "spi/subfields.h"

namespace rubato {

// For each nested column of a plan, the parts that anything looks at. Operations that only carry a value
// along, as a join or a sort does with what is not its key, look at none.
class UsedParts {
 public:
  // The plan's own outputs are used whole.
  explicit UsedParts(const Plan& plan);

  const Subfields& of(ColumnId column) const;

 private:
  UsedParts() = default;

  void visit(const Plan& plan);
  void visit(const Unnest& unnest);
  void visit(const Aggregate& aggregate);
  void use(const Column& column, const Subfields& parts);
  // Notes what has to be read for those parts of the expression's value, and its errors, to come out right.
  void use(const Expr& expr, const Subfields& parts);
  void useCall(const Expr& call, const Subfields& parts);
  void useLambdaCall(const Expr& call, const Subfields& parts);
  // Returns what the body uses of each parameter.
  std::vector<Subfields> useLambda(const Expr& call, const Lambda& lambda, const Subfields& parts);

  std::unordered_map<ColumnId, Subfields> parts_;
};

}  // namespace rubato
