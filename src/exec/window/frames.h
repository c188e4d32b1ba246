#pragma once

#include "exec/window/sorted_rows.h"

namespace rubato {

// The rows from `begin` up to, and without, `end`.
struct FrameRange {
  uint32_t begin;
  uint32_t end;

  uint32_t size() const { return end - begin; }
  bool operator==(const FrameRange&) const = default;
};

// The frame of every row.
struct RowFrames {
  PodVector<FrameRange> ranges;
  // The size of the largest.
  uint32_t widest = 0;
};

// Throws INVALID_WINDOW_FRAME for an offset that is negative or NULL.
RowFrames findFrames(const WindowFrame& frame, SortedWindowRows& rows);

}  // namespace rubato
