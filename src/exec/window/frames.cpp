#include "exec/window/frames.h"

#include "exec/operator.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

using Kind = FrameBound::Kind;

void checkOffsets(const Vector& offsets) {
  const uint32_t count = offsets.isConstant() ? 1 : offsets.size();
  visitScalar(offsets.physical(), [&]<typename T>() {
    if constexpr (!std::is_same_v<T, StringView>) {
      for (uint32_t row = 0; row < count; ++row) {
        if (!offsets.isNull(row) && offsets.at<T>(row) >= 0) continue;
        fail(ErrorCode::kInvalidWindowFrame, "Window frame offset value must not be negative or null");
      }
    }
  });
}

// The first row of `within` that is not `before`, found in steps that double from a guess.
template <typename Before>
uint32_t searchFrom(uint32_t guess, FrameRange within, Before before) {
  uint32_t low = std::clamp(guess, within.begin, within.end);
  uint32_t high = low;
  if (low > within.begin && !before(low - 1)) {
    low = within.begin;
  } else {
    for (uint64_t step = 1; high < within.end && before(high); step *= 2) {
      low = high + 1;
      high = std::min<uint64_t>(high + step, within.end);
    }
  }
  while (low < high) {
    const uint32_t middle = low + (high - low) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Finds one end of frames.
class FrameEdge {
 public:
  FrameEdge(FrameUnit unit, const FrameBound& bound, bool isEnd, SortedWindowRows& rows)
      : unit_(unit), kind_(bound.kind), isEnd_(isEnd), partitions_(rows.partitions()) {
    if (bound.offset) checkOffsets(*rows.inputValues(bound.offset));
    if (bound.limit) {
      sortKey_ = rows.window().order.front();
      keys_ = rows.values(bound.key);
      limits_ = rows.values(bound.limit);
      return;
    }
    if (bound.offset) offsets_ = rows.values(bound.offset);
    const bool bounded = kind_ != Kind::kUnboundedPreceding && kind_ != Kind::kUnboundedFollowing;
    if (bounded && unit != FrameUnit::kRows) peers_ = &rows.peers();
  }

  // Sets this end of the frames of the rows from `begin` on.
  void find(uint32_t begin, std::span<FrameRange> frames) const {
    const auto each = [&, end = isEnd_ ? &FrameRange::end : &FrameRange::begin](auto edgeOf) {
      uint32_t row = begin;
      for (FrameRange& frame : frames) frame.*end = edgeOf(row++);
    };
    if (kind_ == Kind::kUnboundedPreceding) {
      each([&](uint32_t row) { return partitions_.runBegin(row); });
    } else if (kind_ == Kind::kUnboundedFollowing) {
      each([&](uint32_t row) { return partitions_.runEnd(row); });
    } else if (limits_) {
      uint32_t last = 0;
      each([&](uint32_t row) { return last = byValue(row, last); });
    } else if (unit_ == FrameUnit::kRows) {
      each([&](uint32_t row) { return moved(row, row, partitionOf(row)); });
    } else if (offsets_) {
      each([&](uint32_t row) { return byGroups(row); });
    } else {
      each([&](uint32_t row) { return peers_->rowOf(peers_->runOf(row) + isEnd_); });
    }
  }

 private:
  FrameRange partitionOf(uint32_t row) const { return {partitions_.runBegin(row), partitions_.runEnd(row)}; }

  // The number of a row or group, moved by the row's offset.
  uint32_t moved(uint32_t row, int64_t number, FrameRange within) const {
    const int64_t offset = offsets_ ? std::min<int64_t>(offsets_->at<int64_t>(row), UINT32_MAX) : 0;
    number += isEnd_ + (kind_ == Kind::kPreceding ? -offset : offset);
    return std::clamp<int64_t>(number, within.begin, within.end);
  }

  uint32_t byGroups(uint32_t row) const {
    const FrameRange partition = partitionOf(row);
    const FrameRange groups{peers_->before(partition.begin), peers_->before(partition.end)};
    return peers_->rowOf(moved(row, peers_->runOf(row), groups));
  }

  // A NULL key has a NULL limit, which ties with just its peers.
  uint32_t byValue(uint32_t row, uint32_t guess) const {
    const int reach = isEnd_ ? 1 : 0;
    return searchFrom(guess, partitionOf(row),
                      [&](uint32_t other) { return compareToLimit(other, row) < reach; });
  }

  // Negative if the key of `other` sorts before the limit of `row`.
  int compareToLimit(uint32_t other, uint32_t row) const {
    const int nullOrder = keys_->isNull(other) - limits_->isNull(row);
    if (nullOrder != 0 || limits_->isNull(row)) return sortKey_.nullsFirst ? -nullOrder : nullOrder;
    int order = 0;
    if (keys_->physical() == Physical::kInt64) {
      const int64_t key = keys_->at<int64_t>(other);
      const int64_t limit = limits_->at<int64_t>(row);
      order = (key > limit) - (key < limit);
    } else {
      order = compareRows(*keys_, other, *limits_, row);
    }
    return sortKey_.descending ? -order : order;
  }

  FrameUnit unit_;
  Kind kind_;
  bool isEnd_;
  const RowMarks& partitions_;
  const RowMarks* peers_ = nullptr;
  // ROWS and GROUPS with an offset.
  VectorPtr offsets_;
  // RANGE with an offset.
  SortKey sortKey_;
  VectorPtr keys_;
  VectorPtr limits_;
};

}  // namespace

RowFrames findFrames(const WindowFrame& frame, SortedWindowRows& rows) {
  const FrameEdge start(frame.unit, frame.start, false, rows);
  const FrameEdge end(frame.unit, frame.end, true, rows);
  RowFrames frames{PodVector<FrameRange>(rows.size())};
  std::vector<uint32_t> widest(rows.query().workers());
  forEachStretch(rows.query(), rows.size(), kBatchRows, [&](size_t worker, size_t begin, uint32_t count) {
    const std::span some(frames.ranges.data() + begin, count);
    start.find(begin, some);
    end.find(begin, some);
    uint32_t size = widest[worker];
    for (FrameRange& range : some) {
      range.end = std::max(range.begin, range.end);
      size = std::max(size, range.size());
    }
    widest[worker] = size;
  });
  frames.widest = std::ranges::max(widest);
  return frames;
}

}  // namespace rubato
