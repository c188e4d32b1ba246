#pragma once

#include "format/orc/column_reader.h"

namespace rubato::orc {

// The row groups in which, by its Bloom filters, the column has none of the values, which have its type.
std::vector<RowRange> rowGroupsWithout(OpenStripe& stripe, uint32_t id, std::span<const Value> values);

}  // namespace rubato::orc
