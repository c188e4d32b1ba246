#pragma once

#include "binder/queries.h"

namespace rubato::binder {

// The view's query, with the columns that the view had when it was created. Throws INVALID_VIEW if the query
// no longer binds, and VIEW_IS_STALE if it no longer gives those columns.
Relation planView(const Table& view, Binding& binding);

}  // namespace rubato::binder
