#pragma once

#include <span>
#include <vector>

#include "type/value.h"
#include "vector/batch.h"

namespace rubato {

// A small table of boxed values: metadata, never the rows of a query.
using ValueRows = std::vector<std::vector<Value>>;

std::vector<Batch> batchesOf(std::span<const Type> types, const ValueRows& rows);

}  // namespace rubato
