#include "vector/vector_ops.h"

#include <numeric>

namespace rubato {
namespace {

BufferPtr gathered(const void* values, size_t width, Rows rows) {
  BufferPtr out = makeBuffer(rows.size() * width);
  gather(values, width, rows, out->as<void>());
  return out;
}

BufferPtr copied(const Buffer& from, size_t width, uint32_t begin, uint32_t count) {
  BufferPtr out = makeBuffer(count * width);
  std::memcpy(out->as<void>(), from.as<char>() + begin * width, count * width);
  return out;
}

// A flat vector of other values that point where those of `source` do.
MutableVectorPtr flatLike(const VectorPtr& source, const Type& type, uint32_t size, BufferPtr values) {
  auto out = std::make_shared<Vector>(type, source->physical(), Encoding::kFlat, size, std::move(values));
  if (source->physical() == Physical::kString) out->retain(source);
  out->setChildren(source->children());
  return out;
}

VectorPtr takeFlat(const VectorPtr& flat, Rows rows) {
  MutableVectorPtr out = flatLike(flat, flat->type(), rows.size(),
                                  gathered(flat->values<void>(), widthOf(flat->physical()), rows));
  if (flat->nulls()) out->setNulls(gathered(flat->nulls(), 1, rows));
  if (flat->physical() == Physical::kRow) {
    std::vector<VectorPtr> fields = flat->children();
    for (VectorPtr& field : fields) field = take(field, rows);
    out->setChildren(std::move(fields));
  }
  return out;
}

VectorPtr withBase(const Vector& encoded, VectorPtr base) {
  if (encoded.isConstant()) return Vector::constant(std::move(base), encoded.size());
  return Vector::dictionary(std::move(base), encoded.buffer(), encoded.size());
}

}  // namespace

VectorPtr take(const VectorPtr& vector, Rows rows) {
  switch (vector->encoding()) {
    case Encoding::kFlat:
      return takeFlat(vector, rows);
    case Encoding::kConstant:
      return Vector::constant(vector->base(), rows.size());
    case Encoding::kDictionary:
      return Vector::dictionary(vector->base(), gathered(vector->indices(), 4, rows), rows.size());
    case Encoding::kLazy:
      break;
  }
  bug("rows taken from a lazy vector");
}

VectorPtr slice(const VectorPtr& vector, uint32_t begin, uint32_t count) {
  if (count == vector->size()) return vector;
  if (vector->isConstant()) return Vector::constant(vector->base(), count);
  if (vector->isDictionary()) {
    return Vector::dictionary(vector->base(), copied(*vector->buffer(), 4, begin, count), count);
  }
  if (vector->physical() == Physical::kRow) {
    PodVector<uint32_t> rows(count);
    std::iota(rows.begin(), rows.end(), begin);
    return takeFlat(vector, rows.first(count));
  }
  MutableVectorPtr out = flatLike(vector, vector->type(), count,
                                  copied(*vector->buffer(), widthOf(vector->physical()), begin, count));
  if (vector->nulls()) out->setNulls(copied(*vector->nullsBuffer(), 1, begin, count));
  return out;
}

VectorPtr wrap(const VectorPtr& vector, const BufferPtr& rows, uint32_t count) {
  if (vector->isFlat()) return Vector::dictionary(vector, rows, count);
  return take(vector, {rows->as<uint32_t>(), count});
}

VectorPtr flatten(const VectorPtr& vector) {
  if (vector->isFlat()) return vector;
  if (vector->isDictionary()) return takeFlat(vector->base(), {vector->indices(), vector->size()});
  const PodVector<uint32_t> zeros(vector->size(), 0);
  return takeFlat(vector->base(), zeros.first(vector->size()));
}

VectorPtr widen(const VectorPtr& vector) {
  if (!vector->isNarrow()) return vector;
  if (!vector->isFlat()) {
    if (vector->base()->size() > vector->size()) return widen(flatten(vector));
    return withBase(*vector, widen(vector->base()));
  }
  MutableVectorPtr wide = Vector::flat(vector->type(), vector->size());
  std::copy_n(vector->values<int64_t>(), vector->size(), wide->mutableValues<Int128>());
  wide->setNulls(vector->nullsBuffer());
  return wide;
}

VectorPtr retype(const VectorPtr& vector, const Type& type) {
  if (vector->type() == type) return vector;
  if (!vector->isFlat()) return withBase(*vector, retype(vector->base(), type));
  MutableVectorPtr out = flatLike(vector, type, vector->size(), vector->buffer());
  out->setNulls(vector->nullsBuffer());
  return out;
}

}  // namespace rubato
