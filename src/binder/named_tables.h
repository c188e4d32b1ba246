#pragma once

#include "binder/queries.h"

// Between the tables that a statement names and its plan stand the record of them and the access rules.
namespace rubato::binder {

// The rows of a table, view or files, as the reader may see them. Notes the mention in the context's
// References.
Relation planNamedTable(const TablePtr& table, Binding& binding);

// For a table that is there and cannot be opened: why not is told only to those who may read it.
void denyIfUnreadable(const ast::QualifiedName& name, const Binding& binding);

// The last step of binding, when it is known which columns are named.
PlanPtr withColumnsChecked(PlanPtr plan, const BindContext& context);

}  // namespace rubato::binder
