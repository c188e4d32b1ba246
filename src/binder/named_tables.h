#pragma once

#include "binder/queries.h"

namespace rubato::binder {

// The rows of a table, view or files that the statement names, as the access rules let the reader see them.
// Notes the mention in the context's References.
Relation planNamedTable(const TablePtr& table, Binding& binding);

}  // namespace rubato::binder
