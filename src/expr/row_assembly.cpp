#include "expr/row_assembly.h"

#include <algorithm>

#include "expr/row_bits.h"
#include "function/nested/nested_vectors.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

template <typename T>
void scatter(const T* values, const Vector& encoding, Rows rows, T* out) {
  if (encoding.isConstant()) {
    const T value = values[0];
    for (const uint32_t row : rows) out[row] = value;
  } else if (encoding.isFlat()) {
    for (size_t i = 0; i < rows.size(); ++i) out[rows[i]] = values[i];
  } else {
    const uint32_t* indices = encoding.indices();
    for (size_t i = 0; i < rows.size(); ++i) out[rows[i]] = values[indices[i]];
  }
}

VectorPtr assembleNested(const Type& type, uint32_t size, std::span<const Piece> pieces) {
  std::vector<VectorPtr> sources;
  PodVector<Pick> picks(size, {Pick::kNull, 0});
  for (const Piece& piece : pieces) {
    // With NULLs left out there is often one source, whose elements then need no copy.
    if (piece.vector->isConstant() && piece.vector->isNull(0)) continue;
    const auto source = static_cast<uint32_t>(sources.size());
    for (uint32_t i = 0; i < piece.rows.size(); ++i) picks[piece.rows[i]] = {source, i};
    sources.push_back(piece.vector);
  }
  return gatherPicks(type, sources, picks.first(size));
}

BufferPtr eitherFlag(const BufferPtr& a, const BufferPtr& b, uint32_t size) {
  if (!a || !b || a == b) return a ? a : b;
  BufferPtr either = makeBuffer(size);
  std::transform(a->as<uint8_t>(), a->as<uint8_t>() + size, b->as<uint8_t>(), either->as<uint8_t>(),
                 std::bit_or<>());
  return either;
}

}  // namespace

VectorPtr assemble(const Type& type, uint32_t size, std::span<const Piece> pieces) {
  if (type.isNested()) return assembleNested(type, size, pieces);
  const bool narrow =
      std::all_of(pieces.begin(), pieces.end(), [](const Piece& piece) { return piece.vector->isNarrow(); });
  MutableVectorPtr out = narrow ? Vector::narrow(type, size) : Vector::flat(type, size);
  for (const Piece& piece : pieces) {
    const VectorPtr vector = narrow ? piece.vector : widen(piece.vector);
    const Rows rows = piece.rows.first(piece.rows.size());
    visitScalar(out->physical(), [&]<typename T>() {
      scatter(vector->leaf().values<T>(), *vector, rows, out->mutableValues<T>());
    });
    if (vector->mayHaveNulls()) scatter(vector->leaf().nulls(), *vector, rows, out->mutableNulls());
    if (out->physical() == Physical::kString) out->retain(vector);
  }
  return out;
}

BufferPtr nullsOfAny(std::span<const VectorPtr> vectors) {
  BufferPtr nulls;
  for (const VectorPtr& vector : vectors) {
    if (vector->isConstant() && vector->isNull(0)) return PodVector<uint8_t>(vector->size(), 1).release();
    nulls = eitherFlag(nulls, vector->nullsBuffer(), vector->size());
  }
  return nulls;
}

VectorPtr withNulls(const VectorPtr& vector, const BufferPtr& nulls) {
  VectorPtr flat = flatten(vector);
  if (!nulls || nulls == flat->nullsBuffer()) return flat;
  auto copy = std::make_shared<Vector>(*flat);
  copy->setNulls(eitherFlag(flat->nullsBuffer(), nulls, flat->size()));
  return copy;
}

MutableVectorPtr booleansOf(const uint64_t* bits, uint32_t size) {
  MutableVectorPtr booleans = Vector::flat(Type::boolean(), size);
  bitsToBytes(bits, size, booleans->mutableValues<uint8_t>());
  return booleans;
}

VectorPtr singleRow(const VectorPtr& vector) {
  VectorPtr flat = flatten(vector);
  if (!flat->type().is(TypeKind::kDecimal) || flat->physical() != Physical::kInt128) return flat;
  const Int128 value = flat->isNull(0) ? 0 : flat->at<Int128>(0);
  if (value != static_cast<int64_t>(value)) return flat;
  MutableVectorPtr narrow = Vector::narrow(flat->type(), 1);
  *narrow->mutableValues<int64_t>() = static_cast<int64_t>(value);
  narrow->setNulls(flat->nullsBuffer());
  return narrow;
}

}  // namespace rubato
