#pragma once

#include <functional>

#include "exec/window/frames.h"

namespace rubato {

// Computes a call for `count` rows from `begin` on. Workers use it at the same time, each under its own
// number. It borrows all that it is made from.
using WindowColumn = std::function<VectorPtr(size_t worker, uint32_t begin, uint32_t count)>;

// row_number, rank, dense_rank, percent_rank, cume_dist and ntile.
WindowColumn makeRankingColumn(const WindowCall& call, SortedWindowRows& rows);
// lag and lead.
WindowColumn makeNeighborColumn(const WindowCall& call, SortedWindowRows& rows);
// first_value, last_value and nth_value.
WindowColumn makeFrameValueColumn(const WindowCall& call, SortedWindowRows& rows, const RowFrames& frames);
WindowColumn makeAggregateColumn(const WindowCall& call, SortedWindowRows& rows, const RowFrames& frames);

}  // namespace rubato
