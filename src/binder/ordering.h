#pragma once

#include <vector>

#include "binder/prerequisites.h"
#include "binder/queries.h"

namespace rubato::binder {

class Aggregation;
class Windowing;

// The keys of ORDER BY, one for each item.
struct Ordering {
  std::vector<ExprPtr> keys;
  Prerequisites prerequisites;
};

// A name means one of `outputs` if it can, and otherwise a field of `source`.
Ordering bindOrdering(const ast::Query& query, std::span<const Field> outputs, const Scope* source,
                      Aggregation* aggregation, const Surroundings& surroundings,
                      Windowing* windowing = nullptr);

// Applies ORDER BY, OFFSET and LIMIT or FETCH, and leaves only the fields.
Relation orderAndLimit(Relation input, const Ordering& ordering, const ast::Query& query, Binding& binding);

}  // namespace rubato::binder
