#pragma once

#include "binder/queries.h"
#include "binder/references.h"
#include "catalog/access/rule_set.h"

// Row filters and masks, as parts of the plan.
namespace rubato::binder {

// What the rule leaves of a table's rows, whose fields are the table's columns.
Relation underRule(Relation rows, const TableRule& rule, ReferencedTable& reference, Binding& binding);

// Rows to be inserted, which fail unless the user could read them back.
PlanPtr checkedAgainstRule(PlanPtr rows, const Table& table, Binding& binding);

// A barrier that guards only masks is not needed if the statement names none of their columns.
PlanPtr withoutIdleBarriers(const PlanPtr& plan, References& references);

}  // namespace rubato::binder
