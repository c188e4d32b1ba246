// Any aggregate over any frames, through its accumulator.
//
// A tree holds the states of aligned blocks of rows, of blocks of those, and so on. A frame is some rows at
// each end and a range of blocks between them. Neighbouring frames mostly have the same range of blocks,
// which is worked out once, in the same way, a level up. So frames that move steadily cost a few steps a
// row whatever their size, and others a few for each level. Rows reach each group in order, and nothing is
// ever subtracted from a floating-point sum.
#include "exec/operator.h"
#include "exec/window/window_column.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

using Ranges = std::span<const FrameRange>;
using States = std::vector<VectorPtr>;

// Nodes of one level, each with the group that takes it.
struct Contributions {
  PodVector<uint32_t> nodes;
  PodVector<uint32_t> groups;

  // The nodes of each range go to the group of its number.
  explicit Contributions(Ranges ranges) {
    size_t total = 0;
    for (const FrameRange range : ranges) total += range.size();
    uint32_t* node = nodes.resize(total);
    uint32_t* group = groups.resize(total);
    // Most ranges are short, and one such step fills them. What it writes too much is overwritten.
    constexpr uint32_t kStep = 8;
    for (uint32_t index = 0; index < ranges.size(); ++index) {
      const FrameRange range = ranges[index];
      uint32_t done = 0;
      do {
        for (uint32_t i = 0; i < kStep; ++i) node[done + i] = range.begin + done + i;
        std::fill_n(group + done, kStep, index);
        done += kStep;
      } while (done < range.size());
      node += range.size();
      group += range.size();
    }
  }

  void keepWhereTrue(const Vector& condition) {
    size_t kept = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const uint32_t node = nodes[kept] = nodes[i];
      groups[kept] = groups[i];
      kept += !condition.isNull(node) && condition.at<uint8_t>(node);
    }
    nodes.resize(kept);
    groups.resize(kept);
  }

  void sortByNode() {
    PodVector<uint64_t> pairs(nodes.size());
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = uint64_t{nodes[i]} << 32 | groups[i];
    std::ranges::sort(pairs);
    for (size_t i = 0; i < pairs.size(); ++i) {
      nodes[i] = pairs[i] >> 32;
      groups[i] = pairs[i];
    }
  }
};

// Ranges, without those that repeat the one before.
struct DistinctRanges {
  PodVector<FrameRange> ranges;
  // For each of the given ranges.
  PodVector<uint32_t> indices;

  explicit DistinctRanges(Ranges all) : ranges(all.size()), indices(all.size()) {
    uint32_t last = 0;
    for (size_t i = 0; i < all.size(); ++i) {
      last += i > 0 && all[i] != all[i - 1];
      ranges[last] = all[i];
      indices[i] = last;
    }
    ranges.resize(last + 1);
  }
};

States takeAll(States vectors, Rows rows) {
  for (VectorPtr& vector : vectors) vector = take(vector, rows);
  return vectors;
}

GroupIds someGroups(const uint32_t* ids, size_t count, size_t groups) {
  return {ids, static_cast<uint32_t>(count), static_cast<uint32_t>(groups), false};
}

// Small blocks take the fewest steps a frame. Larger ones need fewer states, which suits states that may be
// large, and frames that are few.
int blockBitsFor(const WindowCall& call) {
  if (call.frame.start.kind == FrameBound::Kind::kUnboundedPreceding &&
      call.frame.end.kind == FrameBound::Kind::kUnboundedFollowing) {
    return 10;
  }
  return call.function.aggregate->kind == AggregateKind::kOther ? 3 : 2;
}

class StateTree {
 public:
  StateTree(const WindowCall& call, SortedWindowRows& rows, uint32_t widestFrame)
      : function_(*call.function.aggregate), blockBits_(blockBitsFor(call)), chunkBits_(16 - blockBits_) {
    for (const ExprPtr& argument : call.arguments) arguments_.push_back(rows.values(argument));
    if (call.filter) filter_ = rows.values(call.filter);
    for (uint32_t nodes = rows.size(); widestFrame > longestUnsplit(); widestFrame >>= blockBits_) {
      nodes >>= blockBits_;
      addLevel(nodes, rows.query());
    }
  }

  // A group for each range of the level's nodes. The nodes of level 0 are the rows.
  std::unique_ptr<Accumulator> aggregate(Ranges ranges, size_t level = 0) const {
    std::unique_ptr<Accumulator> result = newAccumulator(ranges.size());
    PodVector<FrameRange> heads(ranges.size());
    PodVector<FrameRange> tails(ranges.size());
    PodVector<FrameRange> blocks(ranges.size());
    PodVector<uint32_t> split(ranges.size());
    uint32_t splits = 0;
    for (uint32_t i = 0; i < ranges.size(); ++i) {
      const FrameRange range = heads[i] = ranges[i];
      tails[i] = {};
      if (range.size() <= longestUnsplit()) continue;
      const FrameRange whole{(range.begin + blockSize() - 1) >> blockBits_, range.end >> blockBits_};
      heads[i].end = whole.begin << blockBits_;
      tails[i] = {whole.end << blockBits_, range.end};
      blocks[splits] = whole;
      split[splits++] = i;
    }
    addNodes(*result, heads, level);
    if (splits == 0) return result;
    const DistinctRanges distinct(blocks.first(splits));
    const States states = aggregate(distinct.ranges, level + 1)->save(0, distinct.ranges.size());
    result->merge(someGroups(split.data(), splits, ranges.size()), takeAll(states, distinct.indices));
    addNodes(*result, tails, level);
    return result;
  }

 private:
  uint32_t blockSize() const { return 1U << blockBits_; }
  uint32_t longestUnsplit() const { return 2 * blockSize(); }

  std::unique_ptr<Accumulator> newAccumulator(uint32_t groups) const {
    std::unique_ptr<Accumulator> accumulator = function_.makeAccumulator();
    accumulator->grow(groups);
    return accumulator;
  }

  void addLevel(uint32_t nodes, QueryContext& query) {
    std::vector<States> chunks((nodes >> chunkBits_) + 1);
    forEachStretch(query, nodes, 1U << chunkBits_, [&](size_t /*worker*/, size_t begin, uint32_t count) {
      PodVector<FrameRange> blocks(count);
      for (uint32_t i = 0, node = begin; i < count; ++i, ++node) {
        blocks[i] = {node << blockBits_, (node + 1) << blockBits_};
      }
      const std::unique_ptr<Accumulator> accumulator = newAccumulator(count);
      addNodes(*accumulator, blocks, levels_.size());
      chunks[begin >> chunkBits_] = accumulator->save(0, count);
    });
    levels_.push_back(std::move(chunks));
  }

  void addNodes(Accumulator& accumulator, Ranges ranges, size_t level) const {
    Contributions added(ranges);
    if (level > 0) return mergeStates(accumulator, ranges.size(), added, levels_[level - 1]);
    if (filter_) added.keepWhereTrue(*filter_);
    if (added.nodes.empty()) return;
    accumulate(function_, accumulator, someGroups(added.groups.data(), added.groups.size(), ranges.size()),
               takeAll(arguments_, added.nodes));
  }

  // One merge for each run of nodes from one chunk.
  void mergeStates(Accumulator& accumulator, size_t groups, Contributions& added,
                   std::span<const States> chunks) const {
    constexpr size_t kMostUnsortedRuns = 16;
    PodVector<uint32_t>& nodes = added.nodes;
    size_t runs = 0;
    for (size_t i = 1; i < nodes.size(); ++i) runs += (nodes[i] ^ nodes[i - 1]) >> chunkBits_ != 0;
    if (runs > kMostUnsortedRuns) added.sortByNode();
    for (size_t begin = 0, end = 0; begin < nodes.size(); begin = end) {
      const uint32_t chunk = nodes[begin] >> chunkBits_;
      for (; end < nodes.size() && nodes[end] >> chunkBits_ == chunk; ++end)
        nodes[end] -= chunk << chunkBits_;
      accumulator.merge(someGroups(&added.groups[begin], end - begin, groups),
                        takeAll(chunks[chunk], {&nodes[begin], end - begin}));
    }
  }

  const AggregateFunction& function_;
  int blockBits_;
  // Each level is built, in parallel, and kept in chunks of 2^chunkBits_ nodes.
  int chunkBits_;
  std::vector<VectorPtr> arguments_;
  VectorPtr filter_;
  // From level 1 up.
  std::vector<std::vector<States>> levels_;
};

class FrameAggregator {
 public:
  FrameAggregator(const WindowCall& call, SortedWindowRows& rows, const RowFrames& frames)
      : tree_(call, rows, frames.widest), lastShared_(rows.query().workers()) {}

  VectorPtr compute(size_t worker, Ranges frames) {
    DistinctRanges distinct(frames);
    if (distinct.ranges.size() == 1) {
      SharedFrame& last = lastShared_[worker];
      if (!last.result || last.frame != frames[0]) last = {frames[0], resultsOf(distinct.ranges)};
      return Vector::constant(last.result, frames.size());
    }
    const VectorPtr results = resultsOf(distinct.ranges);
    return results->size() == frames.size() ? results : take(results, distinct.indices);
  }

 private:
  // The frame of a whole batch, which the next one is likely to have too.
  struct SharedFrame {
    FrameRange frame{};
    VectorPtr result;
  };

  VectorPtr resultsOf(Ranges frames) const {
    return flatten(tree_.aggregate(frames)->finish(0, frames.size()));
  }

  StateTree tree_;
  std::vector<SharedFrame> lastShared_;
};

VectorPtr sizesOf(Ranges frames) {
  MutableVectorPtr sizes = Vector::flat(Type::bigint(), frames.size());
  std::ranges::transform(frames, sizes->mutableValues<int64_t>(), &FrameRange::size);
  return sizes;
}

}  // namespace

WindowColumn makeAggregateColumn(const WindowCall& call, SortedWindowRows& rows, const RowFrames& frames) {
  const bool countsRows = call.function.aggregate->kind == AggregateKind::kCount && !call.filter &&
                          (call.arguments.empty() || !rows.inputValues(call.arguments[0])->mayHaveNulls());
  const auto aggregator = countsRows ? nullptr : std::make_shared<FrameAggregator>(call, rows, frames);
  return [aggregator, &frames](size_t worker, uint32_t begin, uint32_t count) {
    const Ranges some(frames.ranges.data() + begin, count);
    return aggregator ? aggregator->compute(worker, some) : sizesOf(some);
  };
}

}  // namespace rubato
