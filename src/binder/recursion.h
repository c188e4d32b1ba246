#pragma once

#include "binder/queries.h"

namespace rubato::binder {

// Whether a query of WITH RECURSIVE refers to itself. Throws unless it does so in a way that Trino allows:
// once, in the FROM of the last operand of a UNION.
bool isRecursive(const ast::NamedQuery& named);

// A RecursiveTable. Sets `previousLevel`, which the query's name must mean while its step is bound.
TablePtr bindRecursion(const ast::NamedQuery& named, const Surroundings& surroundings,
                       TablePtr& previousLevel);

}  // namespace rubato::binder
