#include "format/orc/value_reader.h"

#include "format/nullable.h"

namespace rubato::orc {

VectorPtr FlatValueReader::read(const Selection& selection, const OutputRows& rows) {
  MutableVectorPtr vector = Vector::flat(type_, rows.count);
  decode(selection, *vector);
  if (rows.nulls) {
    spreadValues(vector->mutableValues<void>(), widthOf(vector->physical()), selection.count,
                 rows.nulls->as<uint8_t>(), rows.count);
    vector->setNulls(rows.nulls);
  }
  complete(*vector);
  return vector;
}

VectorPtr FlatValueReader::allNull(uint32_t count) {
  MutableVectorPtr vector = Vector::flat(type_, count);
  std::memset(vector->mutableValues<void>(), 0, count * widthOf(vector->physical()));
  std::memset(vector->mutableNulls(), 1, count);
  complete(*vector);
  return vector;
}

}  // namespace rubato::orc
