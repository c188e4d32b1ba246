#pragma once

#include "format/nested_columns.h"
#include "format/orc/value_reader.h"

// Readers that are made of other readers.
namespace rubato::orc {

// Adds the NULLs of the column's present stream, which it has.
ValueReaderPtr withNulls(const StripeColumn& column, ValueReaderPtr values);
// One branch of the union: NULL where the tag is another.
ValueReaderPtr makeBranchReader(const StripeColumn& column, uint8_t tag, ValueReaderPtr values);

// The fields that are not read are null.
ValueReaderPtr makeRowReader(const Type& type, std::vector<ValueReaderPtr> fields);
// For an array or map. The children are numbered as the picker has them, and null if it does not want them.
ValueReaderPtr makeListReader(const StripeColumn& column, ElementPicker picker,
                              std::vector<ValueReaderPtr> children);

}  // namespace rubato::orc
