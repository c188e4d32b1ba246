#pragma once

#include <span>

#include "vector/vector.h"

// Puts a result together from parts that were computed on different rows.
namespace rubato {

// A vector whose row i belongs at rows[i].
struct Piece {
  VectorPtr vector;
  PodVector<uint32_t> rows;
};

// The pieces cover each of `size` rows once. The result is flat, and narrow if they all are.
VectorPtr assemble(const Type& type, uint32_t size, std::span<const Piece> pieces);

// The NULL flags of the rows in which any vector is NULL, or null. Each is flat or constant.
BufferPtr nullsOfAny(std::span<const VectorPtr> vectors);
// A flat vector of the same rows, in which the flagged ones are NULL as well.
VectorPtr withNulls(const VectorPtr& vector, const BufferPtr& nulls);
// A flat boolean vector without NULLs, from a bit a row.
MutableVectorPtr booleansOf(const uint64_t* bits, uint32_t size);
// A flat vector of one row, narrow if it can be.
VectorPtr singleRow(const VectorPtr& vector);

}  // namespace rubato
