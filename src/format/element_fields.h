#pragma once

#include "spi/table_scan.h"

namespace rubato {

// The spec with each element_at(column, literal) in its filters, and each field of one, replaced by a new
// field whose path leads through the array or map. Such a value is NULL or one of the elements, so their
// statistics can rule it out. The new fields are for pruning alone, and cannot be read.
//
// A subscript is left alone: it fails where the element is missing, and skipping the row would hide that.
ScanSpec withElementFields(ScanSpec spec);

}  // namespace rubato
